#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "net/event_loop.h"

namespace gpuward {

// A thread that does blocking work for an event loop, one piece at a time and in order. Destroying it waits for the
// piece under way, and drops the rest.
class Worker {
 public:
  explicit Worker(EventLoop& loop);
  Worker(const Worker&) = delete;
  Worker(Worker&&) = delete;
  Worker& operator=(const Worker&) = delete;
  Worker& operator=(Worker&&) = delete;
  ~Worker();

  // `work` runs in the thread, and then `done` on the loop, with its result. Both are destroyed on the loop.
  template <class Work, class Done>
  void run(Work work, Done done) {
    struct Piece {
      Work work;
      Done done;
      std::optional<std::invoke_result_t<Work&>> result;
    };
    const auto piece = std::make_shared<Piece>(Piece{std::move(work), std::move(done)});
    add({[raw = piece.get()] { raw->result.emplace(raw->work()); },
         [piece] { piece->done(std::move(*piece->result)); }});
  }

  [[nodiscard]] std::size_t unfinished() const { return dones_.size(); }

 private:
  struct Halves {
    std::function<void()> work;
    std::function<void()> done;
  };

  void add(Halves halves);
  void serve();

  EventLoop& loop_;
  std::deque<std::function<void()>> dones_;  // the loop's own
  std::shared_ptr<Worker*> self_;            // gone with this, for what is still on its way to the loop
  std::mutex mutex_;                         // for the two below
  std::deque<std::function<void()>> works_;
  bool is_stopping_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace gpuward
