#pragma once

#include <string>
#include <vector>

#include "kubernetes/operator_chain.h"
#include "kubernetes/survey/workloads.h"

namespace gpuward::k8s::setup {

constexpr std::string_view kProductLabel = "nvidia.com/gpu.product";
constexpr std::string_view kMigPrefix = "nvidia.com/mig-";
constexpr std::string_view kPluginConfigLabel = "nvidia.com/device-plugin.config";

using Nodes = std::vector<const Node*>;

// What is worked out once for every check and plan. It points into the site.
struct Survey {
  explicit Survey(const Site& its_site);

  const Site& site;
  const Cluster& cluster;
  OperatorChain chain;
  std::vector<Workload> workloads;
  Nodes gpu_nodes;  // with NVIDIA's GPUs, offered or not

  // The GPU nodes on which the pod could run if they were empty and not cordoned.
  [[nodiscard]] Nodes open_to(const Pod& pod) const;
  // False only where the device plugin is seen to run without the GPU Operator.
  [[nodiscard]] bool may_have_operator() const;
};

bool could_run_on(const Pod& pod, const Node& node);  // if it were empty and not cordoned
std::vector<std::string> names_of(const Nodes& nodes);
std::string_view label_of(const Node& node, std::string_view key);     // empty if it has none
std::int64_t number_in_label(const Node& node, std::string_view key);  // 0 if there is none

// The profile of the slices that the `single` strategy offers as nvidia.com/gpu, such as "1g.10gb"; else empty.
std::string_view single_profile(const Node& node);
// The node's GPUs are divided in a way that `single` cannot offer.
bool defeats_single(const Node& node);

// The first GPU resource that it requests, and how much.
Amount gpu_request(const Pod& pod);

}  // namespace gpuward::k8s::setup
