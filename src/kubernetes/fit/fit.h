#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "kubernetes/fit/obstacle.h"
#include "kubernetes/fit/occupancy.h"

// The filters of kube-scheduler's default profile, but for volumes and resource claims. A pod's own spec.nodeName plays
// no part, so that one can ask where else a bound pod could go.

namespace gpuward::k8s {

class Neighbours;

constexpr std::int64_t kHighestUserPriority = 1'000'000'000;

// Every kubelet reports CPU and memory, so a node that lists only other resources was trimmed, and is taken to have
// enough.
bool is_left_out(const Node& node, std::string_view resource);

// What would keep the pod off even an empty node: cordon, taint, node_affinity and capacity.
Obstacles obstacles_when_empty(const Pod& pod, const Node& node);

struct Preemption {
  const Node* node = nullptr;
  std::vector<const Pod*> victims;  // the most important first
  std::int64_t budget_violations = 0;
};

// One pod against the cluster as it is occupied. Cheap to make, unless the pod has affinity to pods or is spread, when
// all pods are looked at. Make a new one after changing the occupancy.
class Fit {
 public:
  Fit(const Occupancy& occupancy, const Pod& pod);

  [[nodiscard]] Obstacles obstacles(const Node& node) const;  // all of them, where the scheduler stops at the first
  [[nodiscard]] bool fits(const Node& node) const { return obstacles(node).empty(); }

  // The pods that would be evicted for it if it had this priority. The scheduler takes the best of a random hundred or
  // more nodes, so in a larger cluster it may choose another.
  [[nodiscard]] std::optional<Preemption> preemption(std::int64_t priority,
                                                     const std::function<bool(const Node&)>& may_use = {}) const;
  [[nodiscard]] std::optional<Preemption> preemption_on(const Node& node, std::int64_t priority) const;

  // What a person would clear away in its place: pods that are terminating anyway, else small holders of the resource.
  [[nodiscard]] std::optional<Preemption> clearance_on(const Node& node, std::string_view resource) const;

 private:
  using Order = std::function<void(std::vector<const Pod*>&)>;  // puts first those that should be spared

  [[nodiscard]] std::optional<Preemption> evict(const Node& node, std::int64_t priority, const Order& sort) const;

  // With the node loaded as given, and without `gone` in the counts of neighbours.
  [[nodiscard]] Obstacles obstacles_from_pods(const Node& node, const Occupancy::Load& load,
                                              const std::vector<const Pod*>& gone, std::int64_t priority) const;

  const Occupancy* occupancy_;
  const Pod* pod_;
  std::shared_ptr<const Neighbours> neighbours_;
};

}  // namespace gpuward::k8s
