// Which evidence counts: the faults of this time out of service, and those that a person has overruled.

#include <algorithm>
#include <utility>

#include "remedy/faults.h"
#include "remedy/turn.h"

namespace gpuward {

std::vector<Fault> unwaived(const LifeCycle& state, std::vector<Fault> faults) {
  std::erase_if(faults, [&](const Fault& fault) {
    return std::ranges::any_of(
        state.waived, [&](const Fault& old) { return old.key == fault.key && fault.logged_at <= old.logged_at; });
  });
  return faults;
}

// A waiver ends with its fault. After a reboot only broken hardware is still the same evidence.
void review_evidence(Turn& turn) {
  const Situation& seen = turn.seen;
  const bool has_rebooted =
      seen.boot_id && std::exchange(turn.state.boot_id, seen.boot_id).value_or(*seen.boot_id) != *seen.boot_id;
  const auto has_ended = [&](const Fault& old) {
    const bool is_gone = std::ranges::find(seen.faults, old.key, &Fault::key) == seen.faults.end();
    return (is_gone && seen.health_is_known) || (has_rebooted && old.action != Action::service_hardware);
  };
  std::erase_if(turn.state.waived, has_ended);
  for (Fault& old : turn.state.faults) old.is_over = old.is_over || has_ended(old);
  turn.faults = unwaived(turn.state, seen.faults);
}

// These are what a resume by hand would waive, so one that appears long after the hold is not among them.
void remember_faults(Turn& turn) {
  LifeCycle& state = turn.state;
  const bool is_held = state.phase == Phase::held;
  if (!turn.faults.empty() && !is_held) state.fault_seen_at = turn.seen.now;
  bool has_news = false;
  for (const Fault& fault : turn.faults) {
    const auto known = std::ranges::find(state.faults, fault.key, &Fault::key);
    has_news = has_news || (!fault.clears_by_test && (known == state.faults.end() || known->is_over));
    if (known != state.faults.end()) {
      *known = fault;
    } else if (!is_held || Seconds(turn.seen.now - state.since) < turn.policy.settle) {
      state.faults.push_back(fault);
    }
  }
  // The test says nothing of a fault that came after it was chosen, even if that one goes again.
  if (has_news && (state.phase == Phase::testing || state.phase == Phase::returning))
    turn.move_to(Phase::held, "it has a fault again: " + describe_faults(turn.faults));
}

void waive_faults(Turn& turn) {
  for (const Fault& fault : turn.state.faults) {
    if (fault.is_over) continue;
    std::erase_if(turn.state.waived, [&](const Fault& old) { return old.key == fault.key; });
    turn.state.waived.push_back(fault);
  }
  turn.faults = unwaived(turn.state, turn.seen.faults);
}

}  // namespace gpuward
