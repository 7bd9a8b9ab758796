#include "agent/life_cycle/reporter.h"

#include "agent/life_cycle/reboot_sentinel.h"
#include "sources/live_node.h"

namespace gpuward {

void Reporter::note(const Result<void>& sent) {
  if (!sent && !problem_) problem_ = sent.error().message;
}

void Reporter::send(const NodeState& node) {
  if (auto health = std::exchange(note_, std::nullopt); health && !health->id.empty()) {
    if (node.outside_work) health = HealthNote{Verdict::unknown, "paused", *node.outside_work};
    note(scheduler_.publish(*health));
  }
  for (const Step& step : std::exchange(steps_, {})) note(scheduler_.announce(node.name, step));
  if (site_.config.remedy.policy.mode != Mode::report)
    note(scheduler_.tidy(node, std::exchange(may_hold_a_place_, false)));
  if (site_.is_on_kubernetes()) {
    note(keep_reboot_sentinel(site_.root + site_.config.kubernetes.reboot_sentinel,
                              node.boot_to_end && node.boot_to_end == read_boot_id(site_.root)));
  }
}

}  // namespace gpuward
