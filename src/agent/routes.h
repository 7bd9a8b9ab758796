#pragma once

#include "agent/agent.h"
#include "net/http.h"

namespace gpuward {

// The network port. Nothing on it changes anything.
HttpResponse answer_network(Agent& agent, const HttpRequest& request);

// The Unix socket. Anyone may read, and only root and the agent's own user may change.
HttpResponse answer_local(Agent& agent, const HttpRequest& request);

}  // namespace gpuward
