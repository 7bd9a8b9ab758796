#pragma once

#include <nlohmann/json_fwd.hpp>

#include "remedy/scheduler.h"

namespace gpuward::k8s {

// What gpuward writes on a node. Agents and commands of every version read them.
constexpr const char* kReasonAnnotation = "gpuward.io/reason";  // a Mark
constexpr const char* kSinceAnnotation = "gpuward.io/since";
constexpr const char* kRebootAnnotation = "gpuward.io/reboot";        // the boot that is to end
constexpr const char* kSharedAnnotation = "gpuward.io/shared";        // another program has relied on this cordon
constexpr const char* kNamespaceAnnotation = "gpuward.io/namespace";  // where its agent looks for leases
constexpr const char* kConditionType = "GpuProblem";

// Its partition is its value of `pool_label`.
NodeState node_state_of(const nlohmann::json& node, const Text& pool_label);

// kubectl uncordon leaves the annotations, and a later cordon by someone else must not pass for gpuward's.
bool has_stale_annotations(const nlohmann::json& node);

bool is_gpu_node(const nlohmann::json& node);
const nlohmann::json& condition_of(const nlohmann::json& node, std::string_view type);

}  // namespace gpuward::k8s
