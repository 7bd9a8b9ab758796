#pragma once

#include <vector>

#include "kubernetes/objects/pod.h"

namespace gpuward::k8s {

// One thing that keeps a pod off a node.
struct Obstacle {
  enum class Kind {
    cordon,
    taint,
    node_affinity,  // or the node selector
    capacity,       // the node has less in all than the pod asks for
    in_use,         // it has enough, but not free
    host_port,
    topology_label,  // it lacks the label by which pods are spread or kept together
    spread,
    pod_affinity,
    anti_affinity,
    repelled,  // by another pod's anti-affinity
  };

  Kind kind = Kind::cordon;
  std::string_view subject;  // the resource, topology key or protocol
  std::int64_t amount = 0;   // what the node has in all, or free; the port; the skew
  const Taint* taint = nullptr;
  const Pod* other = nullptr;  // in the way
};
using Obstacles = std::vector<Obstacle>;

}  // namespace gpuward::k8s
