#pragma once

#include <functional>
#include <string>

#include "config/hub_config.h"

namespace gpuward::fleet {

constexpr std::uint16_t kHubPort = 9410;

struct HubSettings {
  HubConfig config;
  std::string state_dir;
  // The page says so, and while there is no user's token anyone on this machine is an operator.
  bool is_simulated = false;
};

// Runs a hub until SIGTERM or SIGINT. `on_ready` is given its URL. Fails only if it cannot start.
Result<void> run_hub(const HubSettings& settings, const std::function<void(const std::string& url)>& on_ready = {});

}  // namespace gpuward::fleet
