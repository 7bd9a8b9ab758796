#pragma once

#include <array>
#include <functional>
#include <span>
#include <string_view>

#include "driver/cuda_session.h"

namespace gpuward::cuda {

struct Launch {
  Kernel kernel = nullptr;
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
};

// A context on one GPU or MIG device, with its streams. Failures go to the session.
class Device {
 public:
  // The main stream goes before the other two, which carry a load behind it.
  enum StreamName : std::size_t { kMain, kFirstLoad, kSecondLoad };

  // `position` is the device's place among the session's visible devices.
  Device(Session& session, int position, std::string_view uuid);

  template <class... Arguments>
  void call(Function<Arguments...> function, std::type_identity_t<Arguments>... arguments) {
    make_current();
    session_->call(position_, function, arguments...);
  }

  [[nodiscard]] int attribute(Attribute which);
  [[nodiscard]] int capability() {
    return attribute(Attribute::capability_major) * 10 + attribute(Attribute::capability_minor);
  }
  [[nodiscard]] std::size_t free_bytes();
  [[nodiscard]] Context context() const { return context_; }
  [[nodiscard]] Stream stream(StreamName name = kMain) const { return streams_.at(name); }

  Address allocate(std::size_t bytes);
  Address allocate_if_possible(std::size_t bytes);  // 0 if there is no room
  void* allocate_on_host(std::size_t bytes);        // pinned

  // False if copies to `peer` will pass through the host.
  bool connect_to(const Device& peer);

  Module load(const char* ptx);
  Kernel find(Module module, const char* name, unsigned shared_bytes = 0);

  template <class Arguments>
  void launch(const Launch& what, Arguments arguments, StreamName on = kMain) {
    std::array<void*, 1> list{&arguments};
    call(kLaunch, what.kernel, what.blocks, 1, 1, what.threads, 1, 1, what.shared_bytes, stream(on), list.data(),
         nullptr);
  }

  void read(void* into, Address from, std::size_t bytes);  // after all that the main stream has
  void await(StreamName name = kMain) { call(kAwaitStream, stream(name)); }

  // The seconds, on the GPU's own clock, for the work that `enqueue` puts on these streams, which must be idle.
  double time(std::span<const StreamName> names, const std::function<void()>& enqueue);
  double time(const std::function<void()>& enqueue) { return time(std::array{kMain}, enqueue); }

 private:
  void make_current() { session_->call(position_, kSetContext, context_); }

  Session* session_;
  int position_;
  int handle_ = 0;
  Context context_ = nullptr;
  std::array<Stream, 3> streams_{};
  std::array<Event, 3> ends_{};
  Event start_ = nullptr;
};

}  // namespace gpuward::cuda
