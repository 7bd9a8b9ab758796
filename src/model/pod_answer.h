#pragma once

#include "model/wait_answer.h"

// Why a Kubernetes pod waits. An empty text is an unknown one.

namespace gpuward {

enum class PodCause {
  // What rules a node out, from what leaves it nearest to taking the pod to what leaves it farthest.
  host_port,
  topology_spread,
  pod_anti_affinity,
  pod_affinity,
  pod_limit,
  resources_in_use,
  cpu_memory,
  gpus_in_use,
  fragmented,
  gpu_not_advertised,
  cordoned,
  node_not_ready,
  taint,
  resource_name,
  mig_mismatch,
  affinity,
  request_too_large,
  no_gpus,

  // Of a pod that has no node, although the nodes are not in its way.
  fits,
  preempting,
  scheduling_gated,
  other_scheduler,
  not_modelled,

  // Of a pod that has its node.
  starting,
  image_pull,
  container_error,
  rejected_by_node,
  not_pending,

  unknown,
};

constexpr auto names_of(PodCause /*tag*/) {
  return std::to_array<std::string_view>({
      "host-port",
      "topology-spread",
      "pod-anti-affinity",
      "pod-affinity",
      "pod-limit",
      "resources-in-use",
      "cpu-memory",
      "gpus-in-use",
      "fragmented",
      "gpu-not-advertised",
      "cordoned",
      "node-not-ready",
      "taint",
      "resource-name",
      "mig-mismatch",
      "affinity",
      "request-too-large",
      "no-gpus",
      "fits",
      "preempting",
      "scheduling-gated",
      "other-scheduler",
      "not-modelled",
      "starting",
      "image-pull",
      "container-error",
      "rejected-by-node",
      "not-pending",
      "unknown",
  });
}

struct PodFix {
  std::string text;
  std::vector<std::string> commands;
  std::vector<std::string> manifest;  // lines of YAML
};

struct PodHindrance {
  PodCause cause = PodCause::unknown;
  Waiting waiting = Waiting::futile;
  std::string summary;
  std::vector<std::string> details;
  std::vector<PodFix> fixes;  // any one is enough
};

// Nodes that the same things rule out.
struct NodeGroup {
  std::vector<std::string> names;
  PodCause cause = PodCause::fits;
  std::vector<std::string> reasons;
  bool could_never_run_it = false;
};

struct PodPreemption {
  std::string node;
  std::vector<std::string> victims;  // "namespace/name"
};

struct PodAnswer {
  std::string pod;
  std::string name_space;
  std::string phase;
  std::string node;
  std::string scheduler_said;
  std::vector<std::pair<std::string, std::string>> request;  // resource and quantity
  std::optional<std::int64_t> priority;
  std::optional<bool> fits;  // some node as it is now; nothing for a pod that has one

  PodHindrance main;
  std::vector<PodHindrance> also;       // on the same node, and so to be put right too
  std::vector<PodHindrance> elsewhere;  // on other nodes, where putting it right is another way out
  std::vector<NodeGroup> groups;        // the nearest to fitting first
  std::optional<PodPreemption> preemption;
  Waiting waiting = Waiting::may_help;  // with `also` counted
  bool certain = true;
  std::vector<Unchecked> unchecked;

  [[nodiscard]] int exit_status() const {
    if (main.cause == PodCause::not_pending) return 0;
    if (waiting == Waiting::futile) return 2;
    const bool is_open = main.cause == PodCause::unknown || main.cause == PodCause::other_scheduler ||
                         main.cause == PodCause::not_modelled;
    return is_open ? 3 : 1;
  }
};

}  // namespace gpuward
