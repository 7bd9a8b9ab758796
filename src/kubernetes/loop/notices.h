#pragma once

#include "kubernetes/client.h"
#include "model/life_cycle.h"
#include "remedy/scheduler.h"

// What the agent says about its node, for kubectl describe and for other controllers.

namespace gpuward::k8s {

// Writes only on a change, or when the heartbeat is due. `node` is the object as it was last read.
Result<void> publish_condition(Client& client, const nlohmann::json& node, const HealthNote& note);

// The same step makes one event, however often it is sent.
Result<void> publish_step(Client& client, const std::string& node, const Step& step);

}  // namespace gpuward::k8s
