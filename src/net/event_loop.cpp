#include "net/event_loop.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace gpuward {

namespace asio = boost::asio;
using boost::system::error_code;

struct EventLoop::State {
  asio::io_context context{1};
  asio::signal_set signals{context};
  std::function<void(int)> on_signal;

  void await_signal() {
    signals.async_wait([this](const error_code& error, int signal) {
      if (error) return;
      await_signal();
      on_signal(signal);
    });
  }
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  state_->context.run();
}

void EventLoop::stop() {
  state_->context.stop();
}

void EventLoop::post(std::function<void()> work) {
  asio::post(state_->context, std::move(work));
}

void EventLoop::on_signals(std::initializer_list<int> signals, std::function<void(int)> handler) {
  for (const int signal : signals) state_->signals.add(signal);
  state_->on_signal = std::move(handler);
  state_->await_signal();
}

asio::io_context& EventLoop::context() const {
  return state_->context;
}

struct Timer::State {
  asio::steady_timer timer;
  std::function<void()> handler;
  std::uint64_t starts =
      0;  // a wait that had finished before it was cancelled still arrives, and is told apart by this
  bool running = false;
};

Timer::Timer(EventLoop& loop, std::function<void()> handler)
    : state_(std::make_shared<State>(State{asio::steady_timer(loop.context()), std::move(handler)})) {}

void Timer::start(Seconds delay) {
  state_->running = true;
  state_->timer.expires_at(deadline_in(delay));
  state_->timer.async_wait([weak = std::weak_ptr(state_), start = ++state_->starts](const error_code& /*error*/) {
    const auto state = weak.lock();
    if (!state || state->starts != start) return;
    state->running = false;
    state->handler();
  });
}

void Timer::start_by(Seconds delay) {
  if (!state_->running || state_->timer.expiry() > deadline_in(delay)) start(delay);
}

bool Timer::is_running() const {
  return state_->running;
}

struct ReadWatch::State {
  // It has a duplicate, since a handler that is still running keeps this alive after its owner has closed the original.
  asio::posix::stream_descriptor descriptor;
  std::function<void()> handler;

  static void await(const std::shared_ptr<State>& state) {
    state->descriptor.async_wait(asio::posix::descriptor_base::wait_read,
                                 [weak = std::weak_ptr(state)](const error_code& error) {
                                   const auto alive = weak.lock();
                                   if (!alive || error) return;
                                   alive->handler();
                                   if (alive.use_count() > 1) await(alive);
                                 });
  }
};

ReadWatch::ReadWatch(EventLoop& loop, int fd, std::function<void()> handler)
    : state_(std::make_shared<State>(
          State{asio::posix::stream_descriptor(loop.context(), ::fcntl(fd, F_DUPFD_CLOEXEC, 0)), std::move(handler)})) {
  State::await(state_);
}

}  // namespace gpuward
