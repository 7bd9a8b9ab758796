#include "agent/life_cycle/reporter.h"

#include "agent/life_cycle/reboot_sentinel.h"

namespace gpuward {

void Reporter::note(const Result<void>& sent) {
  if (!sent && !problem_) problem_ = sent.error().message;
}

void Reporter::send(const Situation& seen) {
  const NodeState& node = seen.node;
  if (auto health = std::exchange(note_, std::nullopt); health && !health->id.empty()) {
    if (node.outside_work) health = HealthNote{Verdict::unknown, "paused", *node.outside_work};
    note(scheduler_.publish(*health));
  }
  for (const Step& step : std::exchange(steps_, {})) note(scheduler_.announce(node.name, step));
  if (site_.config.remedy.policy.mode != Mode::report)
    note(scheduler_.tidy(node, {.place = std::exchange(may_hold_a_place_, false), .services = seen.can_work}));
  if (site_.is_on_kubernetes()) {
    const bool is_frozen = seen.is_frozen && node.mark && node.mark->is_automatic();
    note(keep_reboot_sentinel(site_.root + site_.config.kubernetes.reboot_sentinel,
                              node.boot_to_end && node.boot_to_end == seen.boot_id && !is_frozen));
  }
}

}  // namespace gpuward
