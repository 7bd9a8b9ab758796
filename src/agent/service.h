#pragma once

#include <functional>
#include <string>

#include "agent/agent_settings.h"

namespace gpuward {

// Runs the agent until SIGTERM or SIGINT. On SIGHUP it takes what `reread` gives. Fails only if it cannot start.
Result<void> run_agent(const std::string& root, AgentSettings settings,
                       const std::function<Result<AgentSettings>()>& reread);

}  // namespace gpuward
