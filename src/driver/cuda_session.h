#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <type_traits>

#include "driver/cuda_abi.h"

namespace gpuward::cuda {

// Memory shared with the parent, which tells from it whether the child is stuck, and where. The names of calls are
// literals, so they are valid in both processes.
struct Trace {
  std::atomic<const char*> call;
  std::atomic<int> device = -1;  // as the parent listed them; none while the driver starts
  std::atomic<unsigned> calls;
};

struct Failure {
  bool blames_gpu = false;  // else the test could not run
  int device = -1;
  std::string what;
};

// libcuda.so.1, loaded for good and used from one thread. Any call may block forever, so only a child process makes one
// of these, and its exit is what frees everything.
//
// A session keeps its first failure and does nothing after it, so that a run of calls needs one check.
class Session {
 public:
  // The driver shows only the devices with these UUIDs, separated by commas.
  Session(const std::string& visible_devices, Trace& trace);

  template <class... Arguments>
  void call(int device, Function<Arguments...> function, std::type_identity_t<Arguments>... arguments) {
    check(device, function.name, attempt(device, function, arguments...));
  }

  // For a call whose failure the caller can live with.
  template <class... Arguments>
  Status attempt(int device, Function<Arguments...> function, std::type_identity_t<Arguments>... arguments) {
    void* entry = prepare(device, function.name);
    return entry == nullptr ? Status::unknown : reinterpret_cast<Status (*)(Arguments...)>(entry)(arguments...);
  }

  void check(int device, const char* call, Status status);
  void give_up(int device, std::string why);

  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  [[nodiscard]] bool works() const { return !failure_; }

 private:
  void* prepare(int device, const char* call);

  void* library_;
  Trace& trace_;
  std::optional<Failure> failure_;
};

}  // namespace gpuward::cuda
