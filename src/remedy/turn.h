#pragma once

#include <string>
#include <vector>

#include "remedy/life_cycle.h"

// What the parts of the state machine share. For this folder's own sources only.

namespace gpuward {

inline Step enter(LifeCycle& state, Phase phase, double now, std::string cause) {
  state.phase = phase;
  state.since = now;
  state.attempts = 0;
  if (phase == Phase::held) state.note = cause;
  return {.at = now, .phase = phase, .cause = std::move(cause), .needs_a_person = phase == Phase::held};
}

// One call of `advance`.
struct Turn {
  LifeCycle& state;
  const Situation& seen;
  const RemedyPolicy& policy;
  std::vector<Fault> faults;  // those that count
  Decision decision;

  void move_to(Phase phase, std::string cause) {
    decision.steps.push_back(enter(state, phase, seen.now, std::move(cause)));
  }

  // If not, the caller is told when it will have.
  bool has_waited(double since, Seconds span) {
    const double end = since + span.count();
    if (seen.now < end) decision.look_again_at = std::min(decision.look_again_at.value_or(end), end);
    return seen.now >= end;
  }

  [[nodiscard]] bool is_clear() const { return faults.empty() && seen.health_is_known; }
  [[nodiscard]] std::int64_t times_drained() const { return std::ssize(state.drained_at); }
};

// waivers.cpp: which evidence counts.
void review_evidence(Turn& turn);
void remember_faults(Turn& turn);
void waive_faults(Turn& turn);

// recovery.cpp: from a settled drain to the resume.
void recover(Turn& turn);
std::int64_t test_level(const Turn& turn);

}  // namespace gpuward
