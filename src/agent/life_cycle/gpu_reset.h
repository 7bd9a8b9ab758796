#pragma once

#include <string>
#include <vector>

#include "agent/life_cycle/services.h"

namespace gpuward {

// Stops what holds the GPUs, resets those with these UUIDs or else all, and puts everything back.
Result<void> reset_gpus(const Site& site, const std::vector<std::string>& uuids, const KeepServices& keep);

// The same for a caller that sees to the agent itself.
Result<void> reset_released_gpus(const Site& site, const std::vector<std::string>& uuids, const KeepServices& keep);

// "; the driver is held by process 7 (nvsm)", or nothing.
std::string describe_holders(const std::string& root);

Result<void> restore_after_reset(const Site& site, const std::vector<std::string>& stopped_services);

}  // namespace gpuward
