#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "base/time.h"

namespace boost::asio {
class io_context;
}

// A service keeps its state in one thread, on one of these. That keeps it free of locks, and if it starts no Worker,
// lets it fork at any time.

namespace gpuward {

class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop(EventLoop&&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  EventLoop& operator=(EventLoop&&) = delete;
  ~EventLoop();

  void run();
  void stop();
  void post(std::function<void()> work);  // from any thread
  void on_signals(std::initializer_list<int> signals, std::function<void(int signal)> handler);

  [[nodiscard]] boost::asio::io_context& context() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Both stop when they are destroyed, which their own handlers may do.

class Timer {
 public:
  Timer(EventLoop& loop, std::function<void()> handler);

  void start(Seconds delay);     // in place of any earlier start
  void start_by(Seconds delay);  // unless it is due sooner already
  [[nodiscard]] bool is_running() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls the handler whenever `fd` is readable.
class ReadWatch {
 public:
  ReadWatch() = default;
  ReadWatch(EventLoop& loop, int fd, std::function<void()> handler);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpuward
