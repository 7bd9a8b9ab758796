#pragma once

#include "kubernetes/client.h"
#include "model/gpu.h"

// Living beside NVIDIA's GPU Operator, which steers its DaemonSets with labels on the node.

namespace gpuward::k8s {

// What it is doing that needs every process off the driver.
Text operator_work(const nlohmann::json& labels);

// Its upgrade counts on the node being cordoned, whoever did that.
Text operator_hold(const nlohmann::json& labels);

bool has_driver_container(const nlohmann::json& labels);

// Until it has found the driver to work, it starts no device plugin.
bool has_validated_driver(const std::string& root);

// Those of its pods that keep the GPUs open. Pausing returns once they have gone.
Result<void> pause_operator_clients(Client& client, const std::string& node, Seconds timeout);
bool has_paused_clients(const nlohmann::json& labels);
Result<void> resume_operator_clients(Client& client, const std::string& node);

}  // namespace gpuward::k8s
