#include "remedy/life_cycle.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "remedy/faults.h"

namespace gpuward {
namespace {

constexpr std::int64_t kMostAttempts = 3;

Step enter(LifeCycle& state, Phase phase, double now, std::string cause) {
  state.phase = phase;
  state.since = now;
  state.attempts = 0;
  if (phase == Phase::held) state.note = cause;
  return {.at = now, .phase = phase, .cause = std::move(cause), .needs_a_person = phase == Phase::held};
}

class Machine {
 public:
  Machine(LifeCycle& state, const Situation& situation, const RemedyPolicy& policy)
      : state_(state), seen_(situation), policy_(policy) {}

  Decision run() {
    review_waivers();
    const std::optional<Mark>& mark = seen_.node.mark;
    if (!seen_.node.is_out) {
      in_service();
    } else if (!mark || (!mark->is_automatic() && mark->level == 0)) {
      in_other_hands();
    } else {
      follow(*mark);
      in_own_hands(*mark);
    }
    return std::move(decision_);
  }

 private:
  void move_to(Phase phase, std::string cause) {
    decision_.steps.push_back(enter(state_, phase, seen_.now, std::move(cause)));
  }
  [[nodiscard]] bool has_lasted(double since, Seconds span) const { return seen_.now - since >= span.count(); }
  [[nodiscard]] bool is_clear() const { return faults_.empty() && seen_.health_is_known; }

  void start_afresh() {
    state_ = {.phase = state_.phase,
              .since = state_.since,
              .obstacle = state_.obstacle,
              .boot_id = state_.boot_id,
              .stopped_services = state_.stopped_services,
              .drained_at = state_.drained_at,
              .waived = state_.waived};
  }

  // A waiver ends with its fault. After a reboot only broken hardware is still the same evidence.
  void review_waivers() {
    const bool has_rebooted = seen_.boot_id && std::exchange(state_.boot_id, seen_.boot_id) != seen_.boot_id;
    std::erase_if(state_.waived, [&](const Fault& old) {
      const bool is_gone = std::ranges::find(seen_.faults, old.key, &Fault::key) == seen_.faults.end();
      return (is_gone && seen_.health_is_known) || (has_rebooted && old.action != Action::service_hardware);
    });
    faults_ = unwaived(state_, seen_.faults);
  }

  // These are what a resume by hand would waive, so one that appears long after the hold is not among them.
  void remember_faults() {
    const bool is_held = state_.phase == Phase::held;
    if (!faults_.empty() && !is_held) state_.fault_seen_at = seen_.now;
    for (const Fault& fault : faults_) {
      if (const auto known = std::ranges::find(state_.faults, fault.key, &Fault::key); known != state_.faults.end()) {
        *known = fault;
      } else if (!is_held || !has_lasted(state_.since, policy_.settle)) {
        state_.faults.push_back(fault);
      }
    }
  }

  void stand_by(Obstacle obstacle, std::string_view why) {
    if (std::exchange(state_.obstacle, obstacle) == obstacle || obstacle == Obstacle::none) return;
    decision_.steps.push_back({.at = seen_.now,
                               .phase = state_.phase,
                               .cause = fmt::format("not acting on {}: {}", describe_faults(faults_), why),
                               .needs_a_person = obstacle == Obstacle::cap});
  }

  bool may_act() {
    if (policy_.mode == Mode::report) {
      stand_by(Obstacle::mode, "the mode is report");
    } else if (seen_.is_frozen) {
      stand_by(Obstacle::frozen, "automatic action is frozen");
    } else if (state_.phase <= Phase::claiming && seen_.admission.answer == Admission::Answer::no) {
      stand_by(Obstacle::cap, seen_.admission.why_not);
    } else {
      stand_by(Obstacle::none, "");
      return true;
    }
    return false;
  }

  void in_service() {
    if (state_.phase == Phase::returning) {
      move_to(Phase::in_service, "back in service");
    } else if (state_.phase > Phase::claiming) {
      for (const Fault& fault : state_.faults) {
        std::erase_if(state_.waived, [&](const Fault& old) { return old.key == fault.key; });
        state_.waived.push_back(fault);
      }
      move_to(Phase::in_service, "a person resumed it");
      review_waivers();
    }
    state_.phase = Phase::in_service;
    start_afresh();
    if (faults_.empty()) return stand_by(Obstacle::none, "");
    if (!may_act()) return;
    state_.phase = Phase::claiming;
    remember_faults();
    decision_.order = {.kind = Order::Kind::drain, .mark = own_mark()};
  }

  void in_other_hands() {
    if (state_.phase > Phase::claiming) {
      remember_faults();
      if (state_.phase == Phase::held) return;
      move_to(Phase::held, "someone else has set its reason: " + seen_.node.reason.substr(0, 200));
      decision_.steps.back().needs_a_person = false;
      return;
    }
    state_.phase = Phase::in_service;
    stand_by(faults_.empty() ? Obstacle::none : Obstacle::someone_else, "someone else has taken the node out");
  }

  // The scheduler may know better than the state: of a person's request, or after the state was lost with a disk.
  void follow(const Mark& mark) {
    if (mark.tag == Tag::test_requested || (mark.tag == Tag::test_running && !state_.requested_level)) {
      if (!seen_.can_work) return;
      std::vector<Fault> earlier = std::move(state_.faults);
      start_afresh();
      state_.faults = std::move(earlier);
      state_.requested_level = mark.level;
      state_.note = mark.text;
      move_to(Phase::draining, fmt::format("a person asked for a level {} test", mark.level));
    } else if (state_.phase == Phase::in_service && mark.tag == Tag::claim) {
      state_.phase = Phase::claiming;
    } else if (state_.phase == Phase::in_service) {
      // So that a node without a disk does not reboot for ever.
      if (mark.tag != Tag::draining) state_.tried = {Remedy::command, Remedy::reboot};
      state_.fault_seen_at = seen_.now;
      move_to(mark.tag == Tag::held ? Phase::held : Phase::draining, "found drained for " + mark.text);
    }
  }

  void in_own_hands(const Mark& mark) {
    if (!mark.is_automatic() && (!state_.requested_level || !seen_.can_work)) return;
    remember_faults();
    if (state_.phase == Phase::claiming) {
      settle_claim();
    } else if (!state_.requested_level && state_.phase != Phase::held && !may_act()) {
      return;
    }
    if (decision_.order) return;
    // The scheduler is told of each phase before its work begins. A hold is the last word, and a person may edit it.
    for (std::optional<Phase> before; before != state_.phase && !decision_.order;) {
      before = state_.phase;
      const Mark wanted = own_mark();
      if (wanted.tag != mark.tag && state_.phase != Phase::returning) {
        decision_.order = {.kind = Order::Kind::relabel, .mark = wanted};
      } else if (seen_.can_work) {
        work();
      }
    }
  }

  void settle_claim() {
    if (is_clear() || !may_act()) {
      decision_.order = {.kind = Order::Kind::resume};
    } else if (seen_.admission.answer == Admission::Answer::yes) {
      std::erase_if(state_.drained_at, [&](double time) { return has_lasted(time, policy_.repeat_window); });
      state_.drained_at.push_back(seen_.now);
      move_to(Phase::draining, describe_faults(state_.faults));
    }
  }

  void work() {
    switch (state_.phase) {
      case Phase::draining:
        if (!seen_.node.is_busy) move_to(Phase::idle, "its last job has ended");
        break;
      case Phase::idle:
        return choose_work();
      case Phase::remedy:
        return apply_remedy();
      case Phase::testing:
        return run_test();
      case Phase::returning:
        if (!faults_.empty()) return move_to(Phase::held, "it has a fault again: " + describe_faults(faults_));
        decision_.order = {.kind = Order::Kind::resume};
        break;
      default:
        break;
    }
  }

  void choose_work() {
    if (seen_.node.is_busy) return move_to(Phase::draining, "a job is running on it");
    if (state_.requested_level) return move_to(Phase::testing, fmt::format("level {}", test_level()));
    if (policy_.mode != Mode::full) return move_to(Phase::held, "the mode is drain");
    if (times_drained() >= policy_.hold_at) return move_to(Phase::held, "it is a repeat offender");

    const bool awaits_only_a_test = state_.remedied_at && std::ranges::all_of(faults_, &Fault::clears_by_test);
    const bool is_gone = faults_.empty() && has_lasted(state_.fault_seen_at, policy_.stable_for);
    if ((awaits_only_a_test || is_gone) && seen_.health_is_known)
      return move_to(Phase::testing, fmt::format("level {}", test_level()));
    if (state_.remedied_at && !has_lasted(*state_.remedied_at, policy_.settle)) return;

    if (const auto remedy = next_remedy(faults_, state_.tried, policy_)) {
      state_.tried.push_back(*remedy);
      state_.remedied_at.reset();
      state_.remedy_boot_id = seen_.boot_id;
      return move_to(Phase::remedy, fmt::format("{} for {}", name_of(*remedy), describe_faults(faults_)));
    }
    // A link or a service can come back by itself, and a GPU cannot.
    const auto needs_more = [](const Fault& fault) {
      return fault.action >= Action::reset_gpu && fault.action != Action::fix_driver;
    };
    if (std::ranges::any_of(faults_, needs_more)) {
      move_to(Phase::held, state_.tried.empty() ? "gpuward has no remedy for it" : "no remedy has cured it");
    } else if (has_lasted(state_.since, policy_.patience)) {
      move_to(Phase::held, faults_.empty() ? "it does not stay healthy, or cannot be read" : "it has not cleared");
    }
  }

  void apply_remedy() {
    const Remedy remedy = state_.tried.empty() ? Remedy::reboot : state_.tried.back();
    const bool has_rebooted = seen_.boot_id != state_.remedy_boot_id;
    if (has_rebooted && !seen_.node.is_rebooting) {
      state_.remedied_at = seen_.now;
      move_to(Phase::idle, "it has rebooted");
    } else if (seen_.node.is_rebooting) {
      if (has_lasted(state_.since, policy_.patience)) move_to(Phase::held, "the scheduler has not seen it reboot");
    } else if (state_.attempts >= kMostAttempts) {
      move_to(Phase::idle, fmt::format("{} was begun {} times, and never finished", name_of(remedy), kMostAttempts));
    } else if (!seen_.node.is_busy) {
      ++state_.attempts;
      decision_.order = {.kind = Order::Kind::remedy, .remedy = remedy};
    }
  }

  void run_test() {
    if (state_.has_passed && is_clear()) {
      move_to(Phase::returning, "it has no fault, and has passed its test");
    } else if (state_.has_passed) {
      if (!has_lasted(state_.since, faults_.empty() ? policy_.patience : policy_.settle)) return;
      move_to(Phase::held, faults_.empty() ? "its health cannot be read" : "it still has " + describe_faults(faults_));
    } else if (state_.attempts >= kMostAttempts) {
      move_to(Phase::held, fmt::format("its test was begun {} times, and never finished", kMostAttempts));
    } else if (!seen_.node.is_busy && !seen_.node.is_rebooting &&
               (state_.attempts == 0 || has_lasted(state_.since, policy_.settle))) {
      ++state_.attempts;
      decision_.order = {.kind = Order::Kind::test, .level = test_level()};
    }
  }

  [[nodiscard]] std::int64_t times_drained() const { return std::ssize(state_.drained_at); }

  [[nodiscard]] std::int64_t test_level() const {
    if (state_.requested_level) return *state_.requested_level;
    if (times_drained() >= policy_.deep_test_at) return 3;
    return state_.faults.empty() ? 2 : std::ranges::max(state_.faults, {}, &Fault::test_level).test_level;
  }

  [[nodiscard]] Mark own_mark() const {
    const bool is_held = state_.phase == Phase::held;
    if (state_.requested_level)
      return is_held ? Mark{state_.note, Tag::test_failed} : Mark{state_.note, Tag::test_running, test_level()};
    std::string text = describe_faults(state_.faults);
    if (state_.phase != Phase::claiming && times_drained() > 1)
      text += fmt::format("; drain {} in {}", times_drained(), format_duration(policy_.repeat_window));
    if (is_held) return {fmt::format("{}; {}", text, state_.note), Tag::held};
    if (state_.phase == Phase::claiming) return {text, Tag::claim};
    if (state_.phase >= Phase::testing) return {text, Tag::testing};
    return {text, state_.tried.empty() ? Tag::draining : Tag::remedy};
  }

  LifeCycle& state_;
  const Situation& seen_;
  const RemedyPolicy& policy_;
  std::vector<Fault> faults_;  // those that count
  Decision decision_;
};

}  // namespace

std::vector<Fault> unwaived(const LifeCycle& state, std::vector<Fault> faults) {
  std::erase_if(faults, [&](const Fault& fault) {
    return std::ranges::any_of(
        state.waived, [&](const Fault& old) { return old.key == fault.key && fault.logged_at <= old.logged_at; });
  });
  return faults;
}

Decision advance(LifeCycle& state, const Situation& situation, const RemedyPolicy& policy) {
  return Machine(state, situation, policy).run();
}

std::vector<Step> conclude_work(LifeCycle& state, const Order& order, const WorkResult& result, double now) {
  using enum WorkResult::End;
  const bool is_test = order.kind == Order::Kind::test;
  const std::string what = is_test ? fmt::format("the level {} test", order.level) : std::string(name_of(order.remedy));
  const auto note = [&](std::string_view how) {
    return Step{.at = now, .phase = state.phase, .cause = fmt::format("{} {}", what, how)};
  };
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
