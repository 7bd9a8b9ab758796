#pragma once

#include "kubernetes/client.h"
#include "model/pod_answer.h"

namespace gpuward::k8s {

// Asks for the pod, and then only for what bears on it. Fails without the pod, or without the nodes if it awaits one;
// anything else that is refused is listed as unchecked.
Result<PodAnswer> explain_live(Client& client, const std::string& name_space, const std::string& name);

}  // namespace gpuward::k8s
