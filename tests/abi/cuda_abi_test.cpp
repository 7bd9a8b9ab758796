// Holds gpuward's own declarations of the CUDA driver API against NVIDIA's header.

#include "driver/cuda_abi.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <type_traits>

#undef cuEventElapsedTime  // CUDA 13 renames it; the old name is the one that every driver has
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;  // NOLINT(readability-redundant-declaration)

namespace gpuward::cuda {
namespace {

// NOLINTBEGIN(*-macro-usage): the names in failure messages need macros
#define EXPECT_VALUE(ours, theirs) EXPECT_EQ(static_cast<long>(ours), static_cast<long>(theirs))
#define EXPECT_FUNCTION(ours, theirs) \
  EXPECT_STREQ((ours).name, #theirs); \
  EXPECT_TRUE(same_arguments(ours, static_cast<decltype(&(theirs))>(nullptr))) << #theirs
// NOLINTEND(*-macro-usage)

template <class T>
concept HasSize = requires {
  sizeof(T);
};

template <class Ours, class Theirs>
constexpr bool same_argument() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return same_argument<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (HasSize<Ours> && HasSize<Theirs>) {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  } else {
    return HasSize<Ours> == HasSize<Theirs>;
  }
}

template <class... Ours, class... Theirs>
constexpr bool same_arguments(Function<Ours...> /*ours*/, CUresult (* /*theirs*/)(Theirs...)) {
  return (same_argument<Ours, Theirs>() && ...);
}

TEST(CudaAbi, StatusCodes) {
  EXPECT_VALUE(Status::success, CUDA_SUCCESS);
  EXPECT_VALUE(Status::invalid_value, CUDA_ERROR_INVALID_VALUE);
  EXPECT_VALUE(Status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_VALUE(Status::no_device, CUDA_ERROR_NO_DEVICE);
  EXPECT_VALUE(Status::invalid_device, CUDA_ERROR_INVALID_DEVICE);
  EXPECT_VALUE(Status::invalid_context, CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_VALUE(Status::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT_VALUE(Status::ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE);
  EXPECT_VALUE(Status::nvlink_uncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE);
  EXPECT_VALUE(Status::contained, CUDA_ERROR_CONTAINED);
  EXPECT_VALUE(Status::not_found, CUDA_ERROR_NOT_FOUND);
  EXPECT_VALUE(Status::illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_VALUE(Status::hardware_stack_error, CUDA_ERROR_HARDWARE_STACK_ERROR);
  EXPECT_VALUE(Status::illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_VALUE(Status::misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS);
  EXPECT_VALUE(Status::invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE);
  EXPECT_VALUE(Status::invalid_pc, CUDA_ERROR_INVALID_PC);
  EXPECT_VALUE(Status::launch_failed, CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_VALUE(Status::unknown, CUDA_ERROR_UNKNOWN);
}

TEST(CudaAbi, Constants) {
  EXPECT_VALUE(Attribute::clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  EXPECT_VALUE(Attribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_VALUE(Attribute::integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  EXPECT_VALUE(Attribute::memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  EXPECT_VALUE(Attribute::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  EXPECT_VALUE(Attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_VALUE(Attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_VALUE(kSleepWhileWaiting, CU_CTX_SCHED_BLOCKING_SYNC);
  EXPECT_VALUE(kIndependentStream, CU_STREAM_NON_BLOCKING);
  EXPECT_VALUE(kPortableHostMemory, CU_MEMHOSTALLOC_PORTABLE);
  EXPECT_VALUE(kMostDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

TEST(CudaAbi, Functions) {
  EXPECT_FUNCTION(kInit, cuInit);
  EXPECT_FUNCTION(kErrorName, cuGetErrorName);
  EXPECT_FUNCTION(kDeviceCount, cuDeviceGetCount);
  EXPECT_FUNCTION(kDeviceAt, cuDeviceGet);
  EXPECT_FUNCTION(kDeviceUuid, cuDeviceGetUuid_v2);
  EXPECT_FUNCTION(kDeviceAttribute, cuDeviceGetAttribute);
  EXPECT_FUNCTION(kSetContextFlags, cuDevicePrimaryCtxSetFlags_v2);
  EXPECT_FUNCTION(kRetainContext, cuDevicePrimaryCtxRetain);
  EXPECT_FUNCTION(kSetContext, cuCtxSetCurrent);
  EXPECT_FUNCTION(kStreamPriorities, cuCtxGetStreamPriorityRange);
  EXPECT_FUNCTION(kCanAccessPeer, cuDeviceCanAccessPeer);
  EXPECT_FUNCTION(kEnablePeerAccess, cuCtxEnablePeerAccess);
  EXPECT_FUNCTION(kLoadModule, cuModuleLoadData);
  EXPECT_FUNCTION(kFindKernel, cuModuleGetFunction);
  EXPECT_FUNCTION(kSetKernelAttribute, cuFuncSetAttribute);
  EXPECT_FUNCTION(kLaunch, cuLaunchKernel);
  EXPECT_FUNCTION(kMemoryInfo, cuMemGetInfo_v2);
  EXPECT_FUNCTION(kAllocate, cuMemAlloc_v2);
  EXPECT_FUNCTION(kAllocateOnHost, cuMemHostAlloc);
  EXPECT_FUNCTION(kSetBytes, cuMemsetD8Async);
  EXPECT_FUNCTION(kCopyToDevice, cuMemcpyHtoDAsync_v2);
  EXPECT_FUNCTION(kCopyToHost, cuMemcpyDtoHAsync_v2);
  EXPECT_FUNCTION(kCopyToPeer, cuMemcpyPeerAsync);
  EXPECT_FUNCTION(kCreateStream, cuStreamCreateWithPriority);
  EXPECT_FUNCTION(kAwaitStream, cuStreamSynchronize);
  EXPECT_FUNCTION(kCreateEvent, cuEventCreate);
  EXPECT_FUNCTION(kRecordEvent, cuEventRecord);
  EXPECT_FUNCTION(kMillisecondsBetween, cuEventElapsedTime);
}

}  // namespace
}  // namespace gpuward::cuda
