#include "kubernetes/fit/fit.h"

#include "base/lists.h"
#include "kubernetes/fit/neighbours.h"

namespace gpuward::k8s {
namespace {

using Kind = Obstacle::Kind;

constexpr Taint kCordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};

bool clash(const HostPort& one, const HostPort& other) {
  constexpr std::string_view kAnyAddress = "0.0.0.0";
  return one.port == other.port && one.protocol == other.protocol &&
         (one.address == other.address || one.address == kAnyAddress || other.address == kAnyAddress);
}

void check_ports(const Pod& pod, Neighbours::Pods others, Obstacles& obstacles) {
  for (const HostPort& port : pod.host_ports) {
    for (const Pod* other : others) {
      if (std::ranges::none_of(other->host_ports, [&](const HostPort& taken) { return clash(port, taken); })) continue;
      return obstacles.push_back(
          {.kind = Kind::host_port, .subject = port.protocol, .amount = port.port, .other = other});
    }
  }
}

void check_room(const Pod& pod, const Node& node, const Occupancy::Load& load, Neighbours::Pods coming,
                Obstacles& obstacles) {
  for (const auto& [resource, wanted] : pod.requests.list) {
    const std::int64_t in_all = node.allocatable.of(resource);
    std::int64_t free = std::max<std::int64_t>(0, in_all - load.used.of(resource));
    for (const Pod* other : coming) free = std::max<std::int64_t>(0, free - other->requests.of(resource));
    if (wanted > free && wanted <= in_all) obstacles.push_back({Kind::in_use, resource, free});
  }
  if (node.allocatable.has(kPodSlots) && std::ssize(load.pods) + std::ssize(coming) >= node.allocatable.of(kPodSlots)) {
    obstacles.push_back({Kind::in_use, kPodSlots, 0});
  }
}

}  // namespace

bool is_left_out(const Node& node, std::string_view resource) {
  return (resource == kCpu || resource == kMemory) && !node.allocatable.list.empty() && !node.allocatable.has(resource);
}

Obstacles obstacles_when_empty(const Pod& pod, const Node& node) {
  Obstacles obstacles;
  const bool is_shut = node.is_cordoned && !pod.tolerates(kCordon);
  if (is_shut) obstacles.push_back({Kind::cordon});
  for (const Taint& taint : node.taints) {
    const bool repeats_cordon = is_shut && taint.key == kCordon.key;
    if (taint.repels() && !pod.tolerates(taint) && !repeats_cordon) {
      obstacles.push_back({.kind = Kind::taint, .taint = &taint});
    }
  }
  if (!pod.accepts(node)) obstacles.push_back({Kind::node_affinity});
  for (const auto& [resource, wanted] : pod.requests.list) {
    const std::int64_t in_all = node.allocatable.of(resource);
    if (wanted > in_all && !is_left_out(node, resource)) obstacles.push_back({Kind::capacity, resource, in_all});
  }
  return obstacles;
}

Fit::Fit(const Occupancy& occupancy, const Pod& pod)
    : occupancy_(&occupancy), pod_(&pod), neighbours_(std::make_shared<Neighbours>(occupancy, pod)) {}

Obstacles Fit::obstacles(const Node& node) const {
  Obstacles all = obstacles_when_empty(*pod_, node);
  const std::int64_t priority = occupancy_->cluster().priority_of(*pod_);
  if (pod_->node == node.name) {
    Occupancy::Load others = occupancy_->on(node);
    others.remove(*pod_);
    append(all, obstacles_from_pods(node, others, {}, priority));
  } else {
    append(all, obstacles_from_pods(node, occupancy_->on(node), {}, priority));
  }
  return all;
}

Obstacles Fit::obstacles_from_pods(const Node& node, const Occupancy::Load& load, const std::vector<const Pod*>& gone,
                                   std::int64_t priority) const {
  // Room that a pod has won by preemption is kept for it, except from pods that outrank it.
  std::vector<const Pod*> coming;
  for (const Pod* other : load.nominated) {
    if (other != pod_ && occupancy_->cluster().priority_of(*other) >= priority) coming.push_back(other);
  }
  Obstacles obstacles;
  check_room(*pod_, node, load, coming, obstacles);
  check_ports(*pod_, load.pods, obstacles);
  check_ports(*pod_, coming, obstacles);
  neighbours_->add_obstacles(node, gone, coming, obstacles);
  return obstacles;
}

}  // namespace gpuward::k8s
