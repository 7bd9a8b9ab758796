#pragma once

#include "kubernetes/fit/occupancy.h"
#include "model/pod_answer.h"

namespace gpuward::k8s {

constexpr std::string_view kDumpCommand = "kubectl get nodes,pods,priorityclasses,pdb,namespaces,events -A -o json";

// Whether the answer depends on the nodes and the other pods.
bool awaits_a_node(const Pod& pod);

// The pod is one of the cluster's, which must have nodes if it awaits one. `sees_all_pods` is for a caller that knows.
PodAnswer explain_pod(const Cluster& cluster, const Pod& pod, std::optional<bool> sees_all_pods = {});

// Of a pod that awaits no node.
PodHindrance explain_placed(const Occupancy& occupancy, const Pod& pod);

// What bears on the pod, but is not modelled.
std::vector<Unchecked> unmodelled_parts(const Pod& pod);

}  // namespace gpuward::k8s
