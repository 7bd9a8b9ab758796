#include "agent/job.h"

namespace gpuward {

void Job::start(Result<Child> child, Seconds timeout, Done done) {
  if (!child) return done(fail(child.error()));
  child_.emplace(std::move(*child));
  done_ = std::move(done);
  deadline_ = deadline_in(timeout);
  end_ = {};
  has_output_ = false;
  pause_ = Seconds(0.001);
  output_ = ReadWatch(loop_, child_->output(), [this] { on_output(); });
  // A program may end and leave a daemon holding its output open, so the end of the output is not the only sign.
  timer_.start(std::min(timeout, Seconds(1)));
}

void Job::abandon() {
  output_ = {};
  child_.reset();
  done_ = nullptr;
}

void Job::take_line(std::string_view line) {
  if (!std::exchange(has_output_, true)) end_.first_line = line;
  end_.last_line = line;
}

void Job::on_output() {
  const bool open = child_->read_lines([this](std::string_view line) { take_line(line); });
  if (open) return;
  output_ = {};
  timer_.start(pause_);
}

void Job::on_timer() {
  if (!child_) return;
  const auto ended = child_->try_reap(leftovers_ == Leftovers::kill);
  const bool is_late = !ended && time_left(deadline_) == Seconds(0);
  if (ended) {
    child_->read_remaining([this](std::string_view line) { take_line(line); });
    output_ = {};
    child_.reset();
  } else {
    if (is_late) child_->kill();
    pause_ = std::min(pause_ * 4, Seconds(1));
    timer_.start(is_late ? pause_ : std::min(pause_, time_left(deadline_)));
  }
  if ((!ended && !is_late) || !done_) return;
  output_ = {};
  end_.how = ended.value_or(ChildEnd{ChildEnd::How::timed_out});
  std::exchange(done_, nullptr)(std::exchange(end_, {}));
}

}  // namespace gpuward
