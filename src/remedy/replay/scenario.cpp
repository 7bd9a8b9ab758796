#include "remedy/replay/scenario.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "remedy/replay/classes.h"

namespace gpuward {
namespace {

// Days with a few decimals are not whole seconds, and a gap of exactly one day must not depend on rounding.
constexpr double kRounding = 1e-3;

// For each cause, its position in `classes`.
std::vector<std::size_t> sort_into_classes(const FaultTrace& trace, const Assumptions& assumptions,
                                           std::vector<FaultClass>& classes) {
  std::vector<std::size_t> kinds;
  for (const FaultCause& cause : trace.causes) {
    FaultClass wanted = classify(cause, assumptions.actions);
    const auto found = std::ranges::find_if(classes, [&](const FaultClass& known) {
      return known.action == wanted.action && known.name == wanted.name && known.finding == wanted.finding;
    });
    kinds.push_back(found - classes.begin());
    if (found == classes.end()) classes.push_back(std::move(wanted));
  }
  return kinds;
}

bool is_curable(const RecordedFault& fault, Action action, const Assumptions& assumptions) {
  if ((action != Action::reset_gpu && action != Action::reboot) || fault.is_unended) return false;
  return assumptions.curable_within > 0 &&
         (fault.ended_by_reboot || fault.end - fault.start <= assumptions.curable_within + kRounding);
}

struct NodeRecord {
  std::optional<std::size_t> last_fault;
  double back_at = 0;
  std::vector<double> outages;  // their starts
  std::size_t streak = 0;       // of the last
};

// Finds the repeats, and adds up what the trace shows without any policy.
void study(Scenario& scenario, const Assumptions& assumptions) {
  RecordedFigures& recorded = scenario.recorded;
  std::vector<NodeRecord> nodes(scenario.nodes);
  std::vector<std::pair<double, int>> changes;  // in the number of nodes that are out
  for (std::size_t i = 0; i < scenario.faults.size(); ++i) {
    ScenarioFault& fault = scenario.faults[i];
    NodeRecord& node = nodes[fault.node];
    const auto last = std::exchange(node.last_fault, i);
    if (last) scenario.faults[*last].next = i;
    const bool overlaps = last && (fault.start < node.back_at || fault.start == node.outages.back());
    fault.is_repeat = last && !overlaps && fault.start - node.back_at <= assumptions.repeat_within + kRounding;
    if (fault.is_repeat) {
      // Multiples of the golden ratio spread any share evenly, with no seed to choose.
      fault.stealth = std::fmod(static_cast<double>(++recorded.repeats) * std::numbers::phi, 1.0);
      ++recorded.streaks.at(node.streak).repeated;
    }
    if (!overlaps) {
      node.outages.push_back(fault.start);
      const auto first = std::ranges::upper_bound(node.outages, fault.start - recorded.streak_window.count());
      node.streak = std::min<std::size_t>(node.outages.end() - first, recorded.streaks.size()) - 1;
      ++recorded.streaks.at(node.streak).outages;
    }
    const double from = overlaps ? node.back_at : fault.start;
    node.back_at = std::max(from, fault.end);
    recorded.hours_out += (node.back_at - from) / 3600;
    changes.insert(changes.end(), {{from, 1}, {node.back_at, -1}});
  }
  std::ranges::sort(changes);
  std::int64_t out = 0;
  for (const auto& [time, change] : changes) recorded.most_out = std::max(recorded.most_out, out += change);
}

}  // namespace

Scenario make_scenario(const FaultTrace& trace, const Assumptions& assumptions, Seconds streak_window) {
  Scenario scenario{.nodes = trace.nodes,
                    .recorded = {.faults = std::ssize(trace.faults), .streak_window = streak_window}};
  const std::vector<std::size_t> kinds = sort_into_classes(trace, assumptions, scenario.classes);
  for (const RecordedFault& fault : trace.faults) {
    FaultClass& kind = scenario.classes[kinds[fault.cause]];
    const bool curable = is_curable(fault, kind.action, assumptions);
    scenario.faults.push_back({fault.start, fault.end, fault.node, kinds[fault.cause], curable});
    ++kind.faults;
    kind.curable += curable ? 1 : 0;
    scenario.recorded.unended += fault.is_unended ? 1 : 0;
  }
  study(scenario, assumptions);
  return scenario;
}

}  // namespace gpuward
