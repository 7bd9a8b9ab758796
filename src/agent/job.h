#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/child.h"
#include "net/event_loop.h"

namespace gpuward {

// A slot for one child process at a time, watched from the event loop. A child that outlives its deadline is killed,
// and one that cannot die keeps the slot busy, so that children never pile up behind a hung mount or driver.
class Job {
 public:
  struct End {
    ChildEnd how;
    std::string first_line;
    std::string last_line;
  };
  using Done = std::function<void(Result<End>)>;

  // What becomes of the processes that a child leaves running when it ends.
  enum class Leftovers { keep, kill };

  explicit Job(EventLoop& loop, Leftovers leftovers = Leftovers::keep)
      : loop_(loop), leftovers_(leftovers), timer_(loop, [this] { on_timer(); }) {}

  [[nodiscard]] bool is_busy() const { return child_.has_value(); }

  // `done` is called once, from the event loop or, if the child could not be started, at once.
  void start(Result<Child> child, Seconds timeout, Done done);

  // Kills the child; `done` is never called.
  void abandon();

 private:
  void take_line(std::string_view line);
  void on_output();
  void on_timer();

  EventLoop& loop_;
  Leftovers leftovers_;
  std::optional<Child> child_;
  ReadWatch output_;
  Timer timer_;
  Deadline deadline_;
  End end_;
  Done done_;
  Seconds pause_{};
  bool has_output_ = false;
};

}  // namespace gpuward
