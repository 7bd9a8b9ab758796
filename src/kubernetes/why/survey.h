#pragma once

#include "kubernetes/fit/fit.h"
#include "model/pod_answer.h"

namespace gpuward::k8s {

// An obstacle, with what it means.
struct Barrier {
  Obstacle obstacle;
  PodCause cause = PodCause::unknown;
  std::string text;        // alike for nodes in one state
  bool is_remote = false;  // the node was never meant for such a pod

  [[nodiscard]] auto distance() const { return std::pair(is_remote, cause); }
};

struct Ruling {
  const Node* node = nullptr;
  std::vector<Barrier> barriers;  // the farthest first; none if the pod fits
};

// Of every node, the nearest to taking the pod first.
std::vector<Ruling> survey(const Occupancy& occupancy, const Fit& fit, const Pod& pod);

std::vector<NodeGroup> group_nodes(const std::vector<Ruling>& rulings);

// What it means that a node has less of a resource in all than the pod asks for.
Barrier judge_shortfall(const Pod& pod, const Node& node, const Obstacle& obstacle, bool others_offer_it);

// A GPU resource, or an attempt at the name of one.
bool means_a_gpu(std::string_view resource);

constexpr std::string_view kCordonReason = "gpuward.io/reason";

}  // namespace gpuward::k8s
