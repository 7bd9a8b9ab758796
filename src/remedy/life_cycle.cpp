// Whose hands the node is in, and what the scheduler is told.

#include "remedy/life_cycle.h"

#include <utility>

#include "remedy/faults.h"
#include "remedy/turn.h"

namespace gpuward {
namespace {

void start_afresh(LifeCycle& state) {
  state = {.phase = state.phase,
           .since = state.since,
           .obstacle = state.obstacle,
           .boot_id = std::move(state.boot_id),
           .stopped_services = std::move(state.stopped_services),
           .drained_at = std::move(state.drained_at),
           .waived = std::move(state.waived)};
}

Mark own_mark(const Turn& turn) {
  const LifeCycle& state = turn.state;
  const bool is_held = state.phase == Phase::held;
  if (state.requested_level)
    return is_held ? Mark{state.note, Tag::test_failed} : Mark{state.note, Tag::test_running, test_level(turn)};
  std::string text = describe_faults(state.faults);
  if (state.phase == Phase::claiming) return {text, Tag::claim};
  if (turn.times_drained() > 1)
    text += fmt::format("; drain {} in {}", turn.times_drained(), format_duration(turn.policy.repeat_window));
  if (is_held) return {fmt::format("{}; {}", text, state.note), Tag::held};
  if (state.phase >= Phase::testing) return {text, Tag::testing};
  return {text, state.tried.empty() ? Tag::draining : Tag::remedy};
}

void stand_by(Turn& turn, Obstacle obstacle, std::string_view why) {
  if (std::exchange(turn.state.obstacle, obstacle) == obstacle || obstacle == Obstacle::none) return;
  turn.decision.steps.push_back({.at = turn.seen.now,
                                 .phase = turn.state.phase,
                                 .cause = fmt::format("not acting on {}: {}", describe_faults(turn.faults), why),
                                 .needs_a_person = obstacle == Obstacle::cap});
}

bool may_act(Turn& turn) {
  if (turn.policy.mode == Mode::report) {
    stand_by(turn, Obstacle::mode, "the mode is report");
  } else if (turn.seen.is_frozen) {
    stand_by(turn, Obstacle::frozen, "automatic action is frozen");
  } else if (turn.state.phase <= Phase::claiming && turn.seen.admission.answer == Admission::Answer::no) {
    stand_by(turn, Obstacle::cap, turn.seen.admission.why_not);
  } else {
    stand_by(turn, Obstacle::none, "");
    return true;
  }
  return false;
}

void in_service(Turn& turn) {
  LifeCycle& state = turn.state;
  // Slurm may return a node by itself after a slow reboot, and that cannot be told from a person's resume.
  const bool has_rebooted = turn.seen.boot_id && state.remedy_boot_id && turn.seen.boot_id != state.remedy_boot_id;
  const NodeState::Returner returner = turn.seen.node.returned_by;
  if (state.phase == Phase::remedy && has_rebooted && returner == NodeState::Returner::unknown) {
    if (may_act(turn)) turn.decision.order = {.kind = Order::Kind::drain, .mark = own_mark(turn)};
    return;
  }
  if (state.phase == Phase::returning) {
    turn.move_to(Phase::in_service, "back in service");
  } else if (state.phase > Phase::claiming && returner == NodeState::Returner::program) {
    turn.move_to(Phase::in_service, "another program returned it, and its faults still count");
  } else if (state.phase > Phase::claiming) {
    waive_faults(turn);
    turn.move_to(Phase::in_service, "a person resumed it");
  }
  state.phase = Phase::in_service;
  start_afresh(state);
  if (turn.faults.empty()) return stand_by(turn, Obstacle::none, "");
  if (!may_act(turn)) return;
  state.phase = Phase::claiming;
  remember_faults(turn);
  turn.decision.order = {.kind = Order::Kind::drain, .mark = own_mark(turn)};
}

void in_other_hands(Turn& turn) {
  if (turn.state.phase <= Phase::claiming) {
    turn.state.phase = Phase::in_service;
    return stand_by(turn, turn.faults.empty() ? Obstacle::none : Obstacle::someone_else,
                    "someone else has taken the node out");
  }
  if (turn.state.phase != Phase::held) {
    turn.move_to(Phase::held, "someone else has set its reason: " + turn.seen.node.reason.substr(0, 200));
    turn.decision.steps.back().needs_a_person = false;
  }
  remember_faults(turn);
}

void take_request(Turn& turn, const Mark& mark) {
  LifeCycle& state = turn.state;
  if (state.phase == Phase::draining && state.requested_level == mark.level) return;
  std::vector<Fault> earlier = std::move(state.faults);
  start_afresh(state);
  state.faults = std::move(earlier);
  state.requested_level = mark.level;
  state.note = mark.text;
  turn.move_to(Phase::draining, fmt::format("a person asked for a level {} test", mark.level));
}

// The scheduler may know better than the state: of a person's request, or after the state was lost with a disk. A node
// without a disk must not then go on for ever rebooting, or running a test that crashes it.
void follow(Turn& turn, const Mark& mark) {
  LifeCycle& state = turn.state;
  const bool lost_a_test = (mark.tag == Tag::test_running && !state.requested_level) ||
                           (mark.tag == Tag::testing && state.phase == Phase::in_service);
  if (mark.tag == Tag::test_requested) {
    if (turn.seen.can_work) take_request(turn, mark);
  } else if (lost_a_test && turn.seen.can_work) {
    if (mark.level > 0) state.requested_level = mark.level;
    turn.move_to(Phase::held, "it lost its state during its test, which may have crashed it");
  } else if (state.phase == Phase::in_service && mark.tag == Tag::claim) {
    state.phase = Phase::claiming;
  } else if (state.phase == Phase::in_service && mark.is_automatic()) {
    if (mark.tag != Tag::draining) state.tried = {Remedy::command, Remedy::reboot};
    state.fault_seen_at = turn.seen.now;
    turn.move_to(mark.tag == Tag::held ? Phase::held : Phase::draining, "found drained for " + mark.text);
  }
}

void settle_claim(Turn& turn) {
  LifeCycle& state = turn.state;
  const double now = turn.seen.now;
  if (turn.is_clear() || !may_act(turn)) {
    turn.decision.order = {.kind = Order::Kind::resume};
  } else if (turn.seen.admission.answer == Admission::Answer::yes) {
    std::erase_if(state.drained_at, [&](double time) { return Seconds(now - time) >= turn.policy.repeat_window; });
    if (!are_leftovers(state.faults)) state.drained_at.push_back(now);
    turn.move_to(Phase::draining, describe_faults(state.faults));
  }
}

void note_daemon(LifeCycle& state, const Situation& seen) {
  if (!seen.daemon_started_at || seen.daemon_started_at == state.daemon_started_at) return;
  state.daemon_started_at = seen.daemon_started_at;
  state.daemon_boot_id = seen.boot_id;
}

void in_own_hands(Turn& turn, const Mark& mark) {
  const LifeCycle& state = turn.state;
  if (!mark.is_automatic() && (!state.requested_level || !turn.seen.can_work)) return;
  note_daemon(turn.state, turn.seen);
  remember_faults(turn);
  if (state.phase == Phase::claiming) {
    settle_claim(turn);
  } else if (!state.requested_level && state.phase != Phase::held && !may_act(turn)) {
    return;
  }
  if (turn.seen.node.is_only_down && !turn.seen.node.is_rebooting && !turn.decision.order)
    turn.decision.order = {.kind = Order::Kind::drain, .mark = mark};
  // The scheduler is told of each phase before its work begins. A hold is the last word, and a person may edit it.
  for (std::optional<Phase> before; before != state.phase && !turn.decision.order;) {
    before = state.phase;
    Mark wanted = own_mark(turn);
    if (wanted.tag != mark.tag && state.phase != Phase::returning) {
      turn.decision.order = {.kind = Order::Kind::relabel, .mark = std::move(wanted)};
    } else if (turn.seen.can_work) {
      recover(turn);
    }
  }
}

}  // namespace

Decision advance(LifeCycle& state, const Situation& situation, const RemedyPolicy& policy) {
  Turn turn{state, situation, policy};
  review_evidence(turn);
  const std::optional<Mark>& mark = situation.node.mark;
  if (!situation.node.is_out) {
    in_service(turn);
  } else if (!mark || (!mark->is_automatic() && mark->level == 0)) {
    in_other_hands(turn);
  } else {
    follow(turn, *mark);
    in_own_hands(turn, *mark);
  }
  return std::move(turn.decision);
}

}  // namespace gpuward
