#include "kubernetes/objects/cluster.h"

#include <algorithm>

namespace gpuward::k8s {

const Node* Cluster::node(std::string_view name) const {
  const auto found = std::ranges::lower_bound(nodes, name, {}, &Node::name);
  return found != nodes.end() && found->name == name ? &*found : nullptr;
}

const PriorityClass* Cluster::class_of(const Pod& pod) const {
  const auto found = std::ranges::find_if(priority_classes, [&](const PriorityClass& each) {
    return pod.priority_class.empty() ? each.is_default : each.name == pod.priority_class;
  });
  return found == priority_classes.end() ? nullptr : &*found;
}

std::int64_t Cluster::priority_of(const Pod& pod) const {
  if (pod.priority) return *pod.priority;
  const PriorityClass* its_class = class_of(pod);
  return its_class != nullptr ? its_class->value : 0;
}

}  // namespace gpuward::k8s
