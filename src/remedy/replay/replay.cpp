#include "remedy/replay/replay.h"

#include <algorithm>

#include "remedy/cap.h"
#include "remedy/replay/classes.h"
#include "remedy/replay/simulation.h"

namespace gpuward {
namespace {

// Each differs from the defaults in its mode, and at most one other way.
std::vector<ReplayedPolicy> policies_to_compare(const std::optional<RemedyPolicy>& site) {
  std::vector<ReplayedPolicy> policies{
      {"report", {.mode = Mode::report}},
      {"drain", {.mode = Mode::drain}},
      {"full", {.mode = Mode::full}},
      {"forgiving", {.mode = Mode::full, .deep_test_at = kNever, .hold_at = kNever}},
      {"always-deep", {.mode = Mode::full, .deep_test_at = 1}},
      {"strict", {.mode = Mode::full, .hold_at = 2}},
      {"tight-cap", {.mode = Mode::full, .cap_share = 0.02}},
      {"no-cap", {.mode = Mode::full, .cap_nodes = kNever, .cap_share = 1}},
  };
  if (site) policies.push_back({"site", *site});
  // A site that has not turned actions on wants to know what they would do.
  if (site && site->mode != Mode::full) {
    policies.push_back({"site-full", *site});
    policies.back().policy.mode = Mode::full;
  }
  return policies;
}

}  // namespace

Result<Replay> replay(const FaultTrace& trace, const Assumptions& assumptions,
                      const std::optional<RemedyPolicy>& site) {
  const auto seen = static_cast<std::int64_t>(trace.nodes);
  const std::int64_t nodes = assumptions.nodes.value_or(seen);
  if (nodes < seen) return fail("--nodes is {}, but the trace has {} nodes", nodes, seen);
  for (const ActionChoice& choice : assumptions.actions) {
    if (std::ranges::none_of(trace.causes, [&](const FaultCause& cause) { return matches(choice, cause); }))
      return fail("--actions: no fault in the trace matches '{}'", choice.text);
  }

  Scenario scenario = make_scenario(trace, assumptions, site.value_or(RemedyPolicy{}).repeat_window);
  std::vector<ReplayedPolicy> policies = policies_to_compare(site);
  for (ReplayedPolicy& each : policies) {
    each.cap = std::min(each.policy.cap_nodes, cap_of_partition(nodes, each.policy));
    each.figures = simulate(scenario, assumptions, each.policy, each.cap);
  }
  std::erase_if(scenario.classes, [](const FaultClass& kind) { return kind.faults == 0; });
  std::ranges::stable_sort(scenario.classes, std::greater(), &FaultClass::faults);
  return Replay{.format = trace.format,
                .nodes_seen = seen,
                .nodes = nodes,
                .span = Seconds(trace.end - trace.start),
                .left_out = trace.left_out,
                .recorded = scenario.recorded,
                .assumptions = assumptions,
                .classes = std::move(scenario.classes),
                .policies = std::move(policies)};
}

}  // namespace gpuward
