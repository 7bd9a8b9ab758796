#include <map>
#include <span>
#include <tuple>

#include "base/lists.h"
#include "kubernetes/fit/fit.h"

namespace gpuward::k8s {
namespace {

using Pods = std::vector<const Pod*>;

// Times in RFC 3339 sort as text. A pod that has not started counts as starting now.
std::string_view start_of(const Pod& pod) {
  return pod.started.empty() ? "9999" : pod.started;
}

void sort_by_importance(Pods& pods, const Cluster& cluster) {
  std::ranges::stable_sort(pods, {},
                           [&](const Pod* pod) { return std::pair(-cluster.priority_of(*pod), start_of(*pod)); });
}

// Those whose eviction, after that of all before them, would overdraw a disruption budget.
Pods beyond_budgets(const Pods& pods, const Cluster& cluster) {
  std::map<const DisruptionBudget*, std::int64_t> spent;
  Pods beyond;
  for (const Pod* pod : pods) {
    // Clang 14, which builds the fuzzers, cannot compile equal_range's subrange.
    const auto first = std::ranges::lower_bound(cluster.budgets, pod->name_space, {}, &DisruptionBudget::name_space);
    const auto last = std::ranges::upper_bound(cluster.budgets, pod->name_space, {}, &DisruptionBudget::name_space);
    for (const DisruptionBudget& budget : std::span(first, last)) {
      if (!budget.pods || budget.pods->empty() || pod->labels.empty() || !selects(*budget.pods, pod->labels)) continue;
      if (++spent[&budget] > budget.disruptions_allowed) add_once(beyond, pod);
    }
  }
  return beyond;
}

bool is_gentler(const Preemption& one, const Preemption& other, const Cluster& cluster) {
  const auto harm = [&](const Preemption& choice) {
    constexpr std::int64_t kMakesPositive = std::int64_t{1} << 31;
    std::int64_t sum = 0;
    for (const Pod* victim : choice.victims) sum += cluster.priority_of(*victim) + kMakesPositive;
    return std::tuple(choice.budget_violations, cluster.priority_of(*choice.victims.front()), sum,
                      choice.victims.size());
  };
  if (harm(one) != harm(other)) return harm(one) < harm(other);
  return start_of(*one.victims.front()) > start_of(*other.victims.front());
}

}  // namespace

// All pods of lower priority are taken off, and then put back one by one for as long as the pod still fits.
std::optional<Preemption> Fit::evict(const Node& node, std::int64_t priority, const Order& sort) const {
  if (!obstacles_when_empty(*pod_, node).empty()) return std::nullopt;
  const Cluster& cluster = occupancy_->cluster();
  Occupancy::Load load{.nominated = occupancy_->on(node).nominated};
  Pods gone;
  for (const Pod* other : occupancy_->on(node).pods) {
    if (other == pod_) continue;
    cluster.priority_of(*other) < priority ? gone.push_back(other) : load.add(*other);
  }
  if (gone.empty() || !obstacles_from_pods(node, load, gone, priority).empty()) return std::nullopt;

  sort(gone);
  const Pods protected_pods = beyond_budgets(gone, cluster);
  Pods order = gone;
  std::stable_partition(order.begin(), order.end(), [&](const Pod* other) { return holds(protected_pods, other); });
  Preemption preemption{.node = &node};
  for (const Pod* other : order) {
    load.add(*other);
    std::erase(gone, other);
    if (obstacles_from_pods(node, load, gone, priority).empty()) continue;
    load.remove(*other);
    gone.push_back(other);
    preemption.victims.push_back(other);
    preemption.budget_violations += holds(protected_pods, other) ? 1 : 0;
  }
  if (preemption.victims.empty()) return std::nullopt;
  sort_by_importance(preemption.victims, cluster);
  return preemption;
}

std::optional<Preemption> Fit::preemption_on(const Node& node, std::int64_t priority) const {
  return evict(node, priority, [&](Pods& pods) { sort_by_importance(pods, occupancy_->cluster()); });
}

std::optional<Preemption> Fit::clearance_on(const Node& node, std::string_view resource) const {
  return evict(node, kHighestUserPriority + 1, [&](Pods& pods) {
    std::ranges::stable_sort(pods, std::greater(), [&](const Pod* pod) {
      return std::tuple(!pod->is_terminating, pod->belongs_to_its_node(), occupancy_->cluster().priority_of(*pod),
                        pod->requests.of(resource));
    });
  });
}

std::optional<Preemption> Fit::preemption(std::int64_t priority,
                                          const std::function<bool(const Node&)>& may_use) const {
  std::optional<Preemption> best;
  for (const Node& node : occupancy_->cluster().nodes) {
    if (may_use && !may_use(node)) continue;
    auto choice = preemption_on(node, priority);
    if (choice && (!best || is_gentler(*choice, *best, occupancy_->cluster()))) best = std::move(choice);
  }
  return best;
}

}  // namespace gpuward::k8s
