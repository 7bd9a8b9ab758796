#pragma once

#include <array>
#include <cstddef>

// The part of the CUDA driver's binary interface that gpuward uses. tests/abi/cuda_abi_test.cpp holds every constant
// and signature here against NVIDIA's own header.

namespace gpuward::cuda {

using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Uuid = std::array<unsigned char, 16>;

enum class Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  ecc_uncorrectable = 214,
  nvlink_uncorrectable = 220,
  contained = 226,
  not_found = 500,
  illegal_address = 700,
  hardware_stack_error = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_pc = 718,
  launch_failed = 719,
  unknown = 999,
};

enum class Attribute : int {
  clock_khz = 13,
  multiprocessors = 16,
  integrated = 18,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  capability_major = 75,
  capability_minor = 76,
};

constexpr unsigned kSleepWhileWaiting = 4;  // a context's flag
constexpr unsigned kIndependentStream = 1;
constexpr unsigned kPortableHostMemory = 1;
constexpr int kMostDynamicSharedBytes = 8;  // a kernel's attribute

template <class... Arguments>
struct Function {
  const char* name;
};

constexpr Function<unsigned> kInit{"cuInit"};
constexpr Function<Status, const char**> kErrorName{"cuGetErrorName"};
constexpr Function<int*> kDeviceCount{"cuDeviceGetCount"};
constexpr Function<int*, int> kDeviceAt{"cuDeviceGet"};
constexpr Function<Uuid*, int> kDeviceUuid{"cuDeviceGetUuid_v2"};
constexpr Function<int*, Attribute, int> kDeviceAttribute{"cuDeviceGetAttribute"};
constexpr Function<int, unsigned> kSetContextFlags{"cuDevicePrimaryCtxSetFlags_v2"};
constexpr Function<Context*, int> kRetainContext{"cuDevicePrimaryCtxRetain"};
constexpr Function<Context> kSetContext{"cuCtxSetCurrent"};
constexpr Function<int*, int*> kStreamPriorities{"cuCtxGetStreamPriorityRange"};
constexpr Function<int*, int, int> kCanAccessPeer{"cuDeviceCanAccessPeer"};
constexpr Function<Context, unsigned> kEnablePeerAccess{"cuCtxEnablePeerAccess"};

constexpr Function<Module*, const void*> kLoadModule{"cuModuleLoadData"};
constexpr Function<Kernel*, Module, const char*> kFindKernel{"cuModuleGetFunction"};
constexpr Function<Kernel, int, int> kSetKernelAttribute{"cuFuncSetAttribute"};
constexpr Function<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**>
    kLaunch{"cuLaunchKernel"};

constexpr Function<std::size_t*, std::size_t*> kMemoryInfo{"cuMemGetInfo_v2"};
constexpr Function<Address*, std::size_t> kAllocate{"cuMemAlloc_v2"};
constexpr Function<void**, std::size_t, unsigned> kAllocateOnHost{"cuMemHostAlloc"};
constexpr Function<Address, unsigned char, std::size_t, Stream> kSetBytes{"cuMemsetD8Async"};
constexpr Function<Address, const void*, std::size_t, Stream> kCopyToDevice{"cuMemcpyHtoDAsync_v2"};
constexpr Function<void*, Address, std::size_t, Stream> kCopyToHost{"cuMemcpyDtoHAsync_v2"};
constexpr Function<Address, Context, Address, Context, std::size_t, Stream> kCopyToPeer{"cuMemcpyPeerAsync"};

constexpr Function<Stream*, unsigned, int> kCreateStream{"cuStreamCreateWithPriority"};
constexpr Function<Stream> kAwaitStream{"cuStreamSynchronize"};
constexpr Function<Event*, unsigned> kCreateEvent{"cuEventCreate"};
constexpr Function<Event, Stream> kRecordEvent{"cuEventRecord"};
constexpr Function<float*, Event, Event> kMillisecondsBetween{"cuEventElapsedTime"};

}  // namespace gpuward::cuda
