#pragma once

#include "agent/life_cycle/site.h"
#include "remedy/life_cycle.h"

namespace gpuward {

// What a turn tells the scheduler besides its orders. None of it may delay or prevent an order, so it is sent after
// them, and a failure is only noted.
class Reporter {
 public:
  Reporter(const Site& site, Scheduler& scheduler, HealthNote note)
      : site_(site), scheduler_(scheduler), note_(std::move(note)) {}

  void add(const std::vector<Step>& steps) { steps_.insert(steps_.end(), steps.begin(), steps.end()); }
  void note_a_place() { may_hold_a_place_ = true; }

  void send(const Situation& seen);

  [[nodiscard]] const Text& problem() const { return problem_; }

 private:
  void note(const Result<void>& sent);

  const Site& site_;
  Scheduler& scheduler_;
  std::optional<HealthNote> note_;
  std::vector<Step> steps_;
  Text problem_;
  bool may_hold_a_place_ = false;
};

}  // namespace gpuward
