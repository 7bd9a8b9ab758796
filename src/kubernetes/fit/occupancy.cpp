#include "kubernetes/fit/occupancy.h"

#include <algorithm>

namespace gpuward::k8s {

void Occupancy::Load::add(const Pod& pod) {
  pods.push_back(&pod);
  if (!pod.anti_affinity.empty()) repelling.push_back(&pod);
  used.add(pod.requests);
}

void Occupancy::Load::remove(const Pod& pod) {
  if (std::erase(pods, &pod) == 0) return;
  std::erase(repelling, &pod);
  used.subtract(pod.requests);
}

Occupancy::Occupancy(const Cluster& cluster) : cluster_(&cluster), loads_(cluster.nodes.size()) {
  for (const Pod& pod : cluster.pods) {
    const Node* node = cluster.node(pod.node.empty() ? pod.nominated_node : pod.node);
    if (node == nullptr || pod.has_finished()) continue;
    if (pod.node.empty()) {
      on(*node).nominated.push_back(&pod);
    } else {
      on(*node).add(pod);
    }
  }
}

std::int64_t Occupancy::free(const Node& node, std::string_view resource) const {
  const std::int64_t used = resource == kPodSlots ? std::ssize(on(node).pods) : on(node).used.of(resource);
  return std::max<std::int64_t>(0, node.allocatable.of(resource) - used);
}

}  // namespace gpuward::k8s
