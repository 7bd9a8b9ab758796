// The CUDA driver API. Work is done at once, in the call that enqueues it.

#include <fmt/core.h>

#include <cstring>
#include <deque>
#include <sstream>
#include <thread>

#include "cuda/fake_gpu.h"
#include "driver/cuda_abi.h"
#include "scenario.h"

namespace stand_in {
namespace {

using namespace gpuward::cuda;  // NOLINT(google-build-using-namespace): the stand-in is that interface

struct LoadedKernel {
  const CpuKernel* kernel;
  unsigned most_shared_bytes = 48 << 10;
};

// Handles point into these.
std::deque<FakeGpu> visible;
std::deque<LoadedKernel> kernels;
std::deque<double> events;
FakeGpu* current = nullptr;

Status on(FakeGpu* gpu, const char* call, auto body) {
  if (gpu == nullptr) return Status::invalid_context;
  if (const int status = enter(gpu->index(), call); status != 0) return static_cast<Status>(status);
  if constexpr (std::is_void_v<decltype(body(*gpu))>) {
    body(*gpu);
    return Status::success;
  } else {
    return body(*gpu);
  }
}

FakeGpu* at(int device) {
  return device >= 0 && device < std::ssize(visible) ? &visible[device] : nullptr;
}
FakeGpu* of(Context context) {
  return reinterpret_cast<FakeGpu*>(context);
}
void* pointer(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}
Status valid_if(bool condition) {
  return condition ? Status::success : Status::invalid_value;
}
int capability_of(const FakeGpu& gpu) {
  return static_cast<int>(number(gpu.index(), "capability", 90));
}

// As with the real driver, a process gets at most one MIG device, and never a GPU that is in MIG mode.
void make_visible(const std::string& uuid) {
  for (unsigned gpu = 0; gpu < gpu_count(); ++gpu) {
    if (uuid == gpu_uuid(gpu) && !has_mig_on(gpu)) visible.emplace_back(gpu, uuid);
    for (unsigned slot = 1; find_text(gpu, fmt::format("mig/{}/profile", slot - 1)); ++slot) {
      if (uuid == mig_uuid(gpu, slot) && visible.empty()) visible.emplace_back(gpu, uuid);
    }
  }
}

}  // namespace

extern "C" {

Status cuInit(unsigned /*flags*/) {
  if (const int status = enter(kNode, __func__); status != 0) return static_cast<Status>(status);
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream uuids(list != nullptr ? list : "");
  for (std::string uuid; std::getline(uuids, uuid, ',');) make_visible(uuid);
  return visible.empty() ? Status::no_device : Status::success;
}

Status cuGetErrorName(Status status, const char** name) {
  *name = status == Status::illegal_address ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return valid_if(*name != nullptr);
}

Status cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible.size());
  return Status::success;
}

// In the opposite order, so that a caller who trusts the order blames the wrong GPU.
Status cuDeviceGet(int* device, int ordinal) {
  *device = static_cast<int>(visible.size()) - 1 - ordinal;
  return at(ordinal) != nullptr ? Status::success : Status::invalid_device;
}

Status cuDeviceGetUuid_v2(Uuid* uuid, int device) {
  return on(at(device), __func__, [&](FakeGpu& gpu) {
    std::string digits = gpu.uuid().substr(4);
    std::erase(digits, '-');
    for (std::size_t i = 0; i < uuid->size(); ++i)
      uuid->at(i) = static_cast<unsigned char>(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
  });
}

Status cuDeviceGetAttribute(int* value, Attribute which, int device) {
  return on(at(device), __func__, [&](FakeGpu& gpu) {
    const std::map<Attribute, double> values{{Attribute::clock_khz, kClockKhz},
                                             {Attribute::multiprocessors, kMultiprocessors},
                                             {Attribute::integrated, 0},
                                             {Attribute::memory_clock_khz, kMemoryClockKhz},
                                             {Attribute::memory_bus_bits, kMemoryBusBits},
                                             {Attribute::capability_major, capability_of(gpu) / 10},
                                             {Attribute::capability_minor, capability_of(gpu) % 10}};
    *value = static_cast<int>(values.at(which));
  });
}

Status cuDevicePrimaryCtxSetFlags_v2(int device, unsigned /*flags*/) {
  return on(at(device), __func__, [](FakeGpu& /*gpu*/) {});
}

Status cuDevicePrimaryCtxRetain(Context* context, int device) {
  return on(at(device), __func__, [&](FakeGpu& gpu) { *context = reinterpret_cast<Context>(&gpu); });
}

Status cuCtxSetCurrent(Context context) {
  current = of(context);
  return Status::success;
}

Status cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return on(current, __func__, [&](FakeGpu& /*gpu*/) { std::tie(*least, *greatest) = std::pair(0, -5); });
}

Status cuDeviceCanAccessPeer(int* possible, int device, int /*peer*/) {
  return on(at(device), __func__, [&](FakeGpu& gpu) { *possible = flag(gpu.index(), "peer_access", true) ? 1 : 0; });
}

Status cuCtxEnablePeerAccess(Context peer, unsigned /*flags*/) {
  return on(current, __func__, [&](FakeGpu& gpu) { return valid_if(of(peer) != &gpu); });
}

// A module is its text. One for "sm_90a" fits that architecture alone.
Status cuModuleLoadData(Module* module, const void* image) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    const char* target = std::strstr(static_cast<const char*>(image), ".target sm_");
    if (target == nullptr) return Status::no_binary_for_gpu;
    char* rest = nullptr;
    const long oldest = std::strtol(std::strchr(target, '_') + 1, &rest, 10);
    *module = reinterpret_cast<Module>(const_cast<void*>(image));
    return (*rest == 'a' ? capability_of(gpu) == oldest : capability_of(gpu) >= oldest) ? Status::success
                                                                                        : Status::no_binary_for_gpu;
  });
}

Status cuModuleGetFunction(Kernel* kernel, Module module, const char* name) {
  return on(current, __func__, [&](FakeGpu& /*gpu*/) {
    const bool is_there =
        std::strstr(reinterpret_cast<const char*>(module), fmt::format(".entry {}(", name).c_str()) != nullptr;
    if (!is_there || find_kernel(name) == nullptr) return Status::not_found;
    *kernel = reinterpret_cast<Kernel>(&kernels.emplace_back(LoadedKernel{find_kernel(name)}));
    return Status::success;
  });
}

Status cuFuncSetAttribute(Kernel kernel, int attribute, int value) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    const std::map<int, int> most_kib{{70, 96}, {75, 64}, {80, 163}, {90, 227}, {100, 227}};
    const auto most = most_kib.find(capability_of(gpu));
    reinterpret_cast<LoadedKernel*>(kernel)->most_shared_bytes = value;
    return valid_if(attribute == kMostDynamicSharedBytes && value <= (most != most_kib.end() ? most->second : 99)
                                                                         << 10);
  });
}

Status cuLaunchKernel(Kernel kernel, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads, unsigned /*y*/,
                      unsigned /*z*/, unsigned shared_bytes, Stream stream, void** arguments, void** /*extra*/) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    const auto& loaded = *reinterpret_cast<LoadedKernel*>(kernel);
    if (blocks == 0 || shared_bytes > loaded.most_shared_bytes || stream != reinterpret_cast<Stream>(&gpu))
      return Status::invalid_value;
    gpu.launch(*loaded.kernel, {blocks, threads}, arguments[0]);
    return Status::success;
  });
}

Status cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return on(current, __func__,
            [&](FakeGpu& gpu) { std::tie(*free, *total) = std::pair(gpu.free_bytes(), gpu.total_bytes()); });
}

Status cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    *address = reinterpret_cast<Address>(gpu.allocate(bytes));
    return *address != 0 ? Status::success : Status::out_of_memory;
  });
}

Status cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return on(current, __func__, [&](FakeGpu& /*gpu*/) { *memory = ::operator new(bytes); });
}

Status cuMemsetD8Async(Address to, unsigned char value, std::size_t bytes, Stream /*stream*/) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    if (gpu.holds(pointer(to), bytes)) std::memset(pointer(to), value, bytes);
    return valid_if(gpu.holds(pointer(to), bytes));
  });
}

Status cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, Stream /*stream*/) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    if (gpu.holds(pointer(to), bytes)) gpu.receive_from_host(pointer(to), from, bytes);
    return valid_if(gpu.holds(pointer(to), bytes));
  });
}

Status cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, Stream /*stream*/) {
  return on(current, __func__, [&](FakeGpu& gpu) {
    if (gpu.holds(pointer(from), bytes)) gpu.send(to, pointer(from), bytes, "host");
    return valid_if(gpu.holds(pointer(from), bytes));
  });
}

Status cuMemcpyPeerAsync(Address to, Context its_context, Address from, Context own_context, std::size_t bytes,
                         Stream /*stream*/) {
  return on(of(own_context), __func__, [&](FakeGpu& gpu) {
    FakeGpu& peer = *of(its_context);
    if (!gpu.holds(pointer(from), bytes) || !peer.holds(pointer(to), bytes)) return Status::invalid_value;
    gpu.send(pointer(to), pointer(from), bytes, std::to_string(peer.index()));
    peer.apply_stuck_bit();
    return Status::success;
  });
}

Status cuStreamCreateWithPriority(Stream* stream, unsigned /*flags*/, int /*priority*/) {
  return on(current, __func__, [&](FakeGpu& gpu) { *stream = reinterpret_cast<Stream>(&gpu); });
}

Status cuStreamSynchronize(Stream stream) {
  return on(reinterpret_cast<FakeGpu*>(stream), __func__, [](FakeGpu& gpu) {
    while (gpu.is_hung()) std::this_thread::sleep_for(std::chrono::hours(1));
  });
}

Status cuEventCreate(Event* event, unsigned /*flags*/) {
  return on(current, __func__, [&](FakeGpu& /*gpu*/) { *event = reinterpret_cast<Event>(&events.emplace_back()); });
}

Status cuEventRecord(Event event, Stream /*stream*/) {
  return on(current, __func__, [&](FakeGpu& gpu) { *reinterpret_cast<double*>(event) = gpu.clock_s(); });
}

Status cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  *milliseconds = static_cast<float>((*reinterpret_cast<double*>(end) - *reinterpret_cast<double*>(start)) * 1e3);
  return Status::success;
}

}  // extern "C"
}  // namespace stand_in
