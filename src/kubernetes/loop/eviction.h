#pragma once

#include "kubernetes/client.h"
#include "remedy/scheduler.h"

namespace gpuward::k8s {

// Scheduler::clear_out for a node that is cordoned. DaemonSet and static pods never count.
Result<Remaining> clear_pods(Client& client, const NodeState& node, const Clearing& how);

}  // namespace gpuward::k8s
