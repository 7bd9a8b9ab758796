#include "driver/cuda_session.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "base/lists.h"
#include "driver/driver_root.h"

namespace gpuward::cuda {
namespace {

void* load_library(const std::string& visible_devices) {
  ::setenv("CUDA_VISIBLE_DEVICES", visible_devices.c_str(), 1);
  ::unsetenv("CUDA_LAUNCH_BLOCKING");  // it would pass for a slow GPU
  return load_driver_library("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

// The kernels are known to be sound, so these mean that the GPU is not. Any other status, such as a lack of memory,
// rights or Fabric Manager, says nothing about it.
bool shows_a_fault(Status status, std::string_view call) {
  constexpr std::array kFaults{Status::ecc_uncorrectable,  Status::nvlink_uncorrectable,  Status::contained,
                               Status::illegal_address,    Status::hardware_stack_error,  Status::illegal_instruction,
                               Status::misaligned_address, Status::invalid_address_space, Status::invalid_pc,
                               Status::launch_failed};
  // At start-up "unknown" is mostly a missing nvidia-uvm module or device file.
  return holds(kFaults, status) || (status == Status::unknown && call == kAwaitStream.name);
}

}  // namespace

Session::Session(const std::string& visible_devices, Trace& trace)
    : library_(load_library(visible_devices)), trace_(trace) {
  if (library_ == nullptr) give_up(-1, fmt::format("cannot load the CUDA driver: {}", ::dlerror()));
  call(-1, kInit, 0);
}

void* Session::prepare(int device, const char* call) {
  if (failure_) return nullptr;
  void* entry = ::dlsym(library_, call);
  if (entry == nullptr) give_up(device, fmt::format("the CUDA driver is too old: it has no {}", call));
  trace_.call = call;
  trace_.device = device;
  ++trace_.calls;
  return entry;
}

void Session::check(int device, const char* call, Status status) {
  if (failure_ || status == Status::success) return;
  const char* name = nullptr;
  attempt(device, kErrorName, status, &name);
  failure_ = {device >= 0 && shows_a_fault(status, call), device,
              fmt::format("{}: {} ({})", call, name != nullptr ? name : "error", static_cast<int>(status))};
}

void Session::give_up(int device, std::string why) {
  if (!failure_) failure_ = {false, device, std::move(why)};
}

}  // namespace gpuward::cuda
