// From a settled drain to the resume: waiting for jobs, remedies, and the test.

#include <algorithm>

#include "remedy/faults.h"
#include "remedy/turn.h"

namespace gpuward {
namespace {

constexpr std::int64_t kMostAttempts = 3;

void begin_test(Turn& turn) {
  turn.move_to(Phase::testing, fmt::format("level {}", test_level(turn)));
}

void choose_work(Turn& turn) {
  auto& [state, seen, policy, faults, decision] = turn;
  if (seen.node.is_busy) return turn.move_to(Phase::draining, "a job is running on it");
  if (state.requested_level) return begin_test(turn);
  const bool is_users_doing = are_leftovers(state.faults);
  if (turn.times_drained() >= policy.hold_at && !is_users_doing)
    return turn.move_to(Phase::held, "it is a repeat offender");

  const bool awaits_only_a_test = state.remedied_at && std::ranges::all_of(faults, &Fault::clears_by_test);
  const bool is_gone = faults.empty() && turn.has_waited(state.fault_seen_at, policy.stable_for);
  if ((awaits_only_a_test || is_gone) && seen.health_is_known) return begin_test(turn);
  if (state.remedied_at && !turn.has_waited(*state.remedied_at, policy.settle)) return;

  if (const auto remedy = next_remedy(faults, state.tried, policy)) {
    state.tried.push_back(*remedy);
    state.remedied_at.reset();
    state.remedy_boot_id = seen.boot_id;
    return turn.move_to(Phase::remedy, fmt::format("{} for {}", name_of(*remedy), describe_faults(faults)));
  }
  // A link or a service can come back by itself, and a GPU cannot.
  const auto needs_more = [](const Fault& fault) {
    return fault.action >= Action::reset_gpu && fault.action != Action::fix_driver;
  };
  if (std::ranges::any_of(faults, needs_more)) {
    turn.move_to(Phase::held, state.tried.empty() ? "gpuward has no remedy for it" : "no remedy has cured it");
  } else if (!is_users_doing &&
             turn.has_waited(state.since, policy.patience + (faults.empty() ? policy.stable_for : Seconds(0)))) {
    turn.move_to(Phase::held, faults.empty() ? "it does not stay healthy, or cannot be read" : "it has not cleared");
  }
}

void apply_remedy(Turn& turn) {
  auto& [state, seen, policy, faults, decision] = turn;
  const Remedy remedy = state.tried.empty() ? Remedy::reboot : state.tried.back();
  if (seen.node.is_rebooting) {
    if (turn.has_waited(state.since, policy.patience))
      turn.move_to(Phase::held, "the scheduler has not seen it reboot");
  } else if (seen.boot_id && state.remedy_boot_id && seen.boot_id != state.remedy_boot_id) {
    state.remedied_at = seen.now;
    turn.move_to(Phase::idle, "it has rebooted");
  } else if (state.attempts >= kMostAttempts) {
    turn.move_to(Phase::idle, fmt::format("{} was begun {} times, and never finished", name_of(remedy), kMostAttempts));
  } else if (!seen.node.is_busy) {
    ++state.attempts;
    decision.order = {.kind = Order::Kind::remedy, .remedy = remedy};
  }
}

// A test's own finding takes a moment to clear, and a driver a while to answer.
void await_clearance(Turn& turn) {
  const bool has_faults = !turn.faults.empty();
  if (!turn.has_waited(turn.state.since, has_faults ? turn.policy.settle : turn.policy.patience)) return;
  turn.move_to(Phase::held, has_faults ? "it still has " + describe_faults(turn.faults) : "its health cannot be read");
}

void run_test(Turn& turn) {
  auto& [state, seen, policy, faults, decision] = turn;
  if (state.has_passed && turn.is_clear()) {
    turn.move_to(Phase::returning, "it has no fault, and has passed its test");
  } else if (state.has_passed) {
    await_clearance(turn);
  } else if (state.attempts >= kMostAttempts) {
    turn.move_to(Phase::held, fmt::format("its test was begun {} times, and never finished", kMostAttempts));
  } else if (!seen.node.is_busy && !seen.node.is_rebooting &&
             (state.attempts == 0 || turn.has_waited(state.since, policy.settle))) {
    ++state.attempts;
    decision.order = {.kind = Order::Kind::test, .level = test_level(turn)};
  }
}

// Slurm takes a node down as "unexpectedly rebooted" if slurmd first reports after the resume.
void return_to_service(Turn& turn) {
  auto& [state, seen, policy, faults, decision] = turn;
  if (!seen.boot_id || !state.daemon_boot_id || seen.boot_id == state.daemon_boot_id) {
    decision.order = {.kind = Order::Kind::resume};
  } else if (turn.has_waited(state.since, policy.patience)) {
    turn.move_to(Phase::held, "the scheduler has not heard from it since its reboot");
  }
}

}  // namespace

std::int64_t test_level(const Turn& turn) {
  const LifeCycle& state = turn.state;
  if (state.requested_level) return *state.requested_level;
  if (turn.times_drained() >= turn.policy.deep_test_at && !are_leftovers(state.faults)) return 3;
  return state.faults.empty() ? 2 : std::ranges::max(state.faults, {}, &Fault::test_level).test_level;
}

void recover(Turn& turn) {
  const Phase phase = turn.state.phase;
  if (phase < Phase::draining || phase == Phase::held) return;
  if (phase == Phase::draining) {
    if (!turn.seen.node.is_busy) turn.move_to(Phase::idle, "its last job has ended");
  } else if (turn.policy.mode != Mode::full && !turn.state.requested_level) {
    turn.move_to(Phase::held, "the mode is drain");
  } else if (phase == Phase::idle) {
    choose_work(turn);
  } else if (phase == Phase::remedy) {
    apply_remedy(turn);
  } else if (phase == Phase::testing) {
    run_test(turn);
  } else if (turn.is_clear()) {
    return_to_service(turn);
  } else {
    await_clearance(turn);
  }
}

std::vector<Step> conclude_work(LifeCycle& state, const Order& order, const WorkResult& result, double now) {
  using enum WorkResult::End;
  const bool is_test = order.kind == Order::Kind::test;
  const std::string what = is_test ? fmt::format("the level {} test", order.level) : std::string(name_of(order.remedy));
  const auto note = [&](std::string_view how) {
    return Step{.at = now, .phase = state.phase, .cause = fmt::format("{} {}", what, how)};
  };
  if (state.phase != (is_test ? Phase::testing : Phase::remedy)) return {note("has ended, and no longer counts")};
  if (result.end == called_off) {
    --state.attempts;
    return {note("was called off")};
  }
  if (is_test && result.end == done) {
    state.has_passed = true;
    state.since = now;
    return {note("passed")};
  }
  if (is_test && result.end == not_run && state.attempts < kMostAttempts) {
    state.since = now;
    return {note("could not run: " + result.detail)};
  }
  if (result.end != done) {
    const std::string_view how = result.end == failed ? "failed" : "could not run";
    return {enter(state, is_test ? Phase::held : Phase::idle, now, fmt::format("{} {}: {}", what, how, result.detail))};
  }
  if (order.remedy == Remedy::reboot) return {note("has been asked of the scheduler")};
  state.remedied_at = now;
  return {enter(state, Phase::idle, now, what + " is done")};
}

}  // namespace gpuward
