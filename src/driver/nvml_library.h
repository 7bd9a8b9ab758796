#pragma once

#include <atomic>
#include <string>
#include <type_traits>

#include "base/result.h"
#include "driver/nvml_abi.h"
#include "model/gpu.h"

namespace gpuward::nvml {

// The name of the call under way. It lives in memory shared with the parent, which reads it after a hang or a crash.
using CallTrace = std::atomic<const char*>;

// libnvidia-ml.so.1, loaded for good. Any call may block forever, so only a child process makes one of these.
class Library {
 public:
  static Result<Library> open(CallTrace& trace);

  // The same library, for another thread.
  [[nodiscard]] Library traced_in(CallTrace& trace) const { return {handle_, trace}; }

  template <class... Arguments>
  Status call(Function<Arguments...> function, std::type_identity_t<Arguments>... arguments) const {
    void* entry = find(function.name);
    if (entry == nullptr) return Status::function_not_found;
    trace_->store(function.name, std::memory_order_relaxed);
    return reinterpret_cast<Status (*)(Arguments...)>(entry)(arguments...);
  }

  // From the name of the file that was loaded, since a library that mismatches the driver answers nothing.
  [[nodiscard]] Text version() const;

 private:
  Library(void* handle, CallTrace& trace) : handle_(handle), trace_(&trace) {}
  [[nodiscard]] void* find(const char* name) const;

  void* handle_;
  CallTrace* trace_;
};

// "GPU is lost (15)".
std::string describe(Status status);

// The value does not exist here. That is neither zero nor a fault.
bool means_absent(Status status);

}  // namespace gpuward::nvml
