#pragma once

#include <string>

#include "cli/command.h"
#include "config/config.h"

namespace gpuward {

// The configuration named by --config, else the default file if there is one, else the defaults. Also checks --root.
Result<Config> load_config(const CommonOptions& common);

std::string state_dir_of(const CommonOptions& common, const Config& config);

struct AgentRequest {
  std::string_view route;
  std::string argument;
  std::string intent;  // completes "The agent would ..."
  std::string_view outcome;
};

// Asks the running agent to change something, says how that went, and returns the exit status.
int tell_agent(const CommonOptions& common, const AgentRequest& request);

// The value of --timeout, or the configured one if it was not given.
Result<Seconds> choose_timeout(const std::string& option, const Config& config);

}  // namespace gpuward
