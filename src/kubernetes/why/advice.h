#pragma once

#include "kubernetes/why/survey.h"

namespace gpuward::k8s {

// One cause, and the nodes that it rules out.
struct Blockage {
  const Occupancy& occupancy;
  const Fit& fit;
  const Pod& pod;
  const Barrier& barrier;          // as the first node has it
  std::vector<const Node*> nodes;  // the nearest to fitting first

  [[nodiscard]] const Cluster& cluster() const { return occupancy.cluster(); }
  [[nodiscard]] const Node& node() const { return *nodes.front(); }
  [[nodiscard]] std::string_view resource() const { return barrier.obstacle.subject; }
  [[nodiscard]] std::int64_t wanted() const { return pod.requests.of(resource()); }
};

// The state of nodes.
PodHindrance advise_on_cordon(const Blockage& blockage);
PodHindrance advise_on_readiness(const Blockage& blockage);
PodHindrance advise_on_advertising(const Blockage& blockage);

// Where the pod may go.
PodHindrance advise_on_taint(const Blockage& blockage);
PodHindrance advise_on_affinity(const Blockage& blockage);

// What it asks for.
PodHindrance advise_on_size(const Blockage& blockage);
PodHindrance advise_on_name(const Blockage& blockage);
PodHindrance advise_on_mig(const Blockage& blockage);

// Other pods.
PodHindrance advise_on_use(const Blockage& blockage);
PodHindrance advise_on_port(const Blockage& blockage);
PodHindrance advise_on_spread(const Blockage& blockage);
PodHindrance advise_on_pod_affinity(const Blockage& blockage);
PodHindrance advise_on_anti_affinity(const Blockage& blockage);

PodFix ask_for(const Pod& pod, std::string_view what, std::string_view resource, std::int64_t amount);

// What a pod that asks for nvidia.com/gpu gets on this node, if that is less than a whole GPU.
std::optional<std::string> lesser_gpu_note(const Pod& pod, const Node& node);

}  // namespace gpuward::k8s
