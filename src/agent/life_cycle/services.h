#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/life_cycle/site.h"

// What keeps the GPUs open all the time: systemd's units, and on Kubernetes some of the GPU Operator's pods.

namespace gpuward {

// Stores the list of services that are to be started again, and says whether it could.
using KeepServices = std::function<bool(const std::vector<std::string>& stopped)>;

// Adds each to `stopped` before it stops it. Units that are not running are passed over.
Result<void> stop_services(const Site& site, std::vector<std::string> units, std::vector<std::string>& stopped,
                           const KeepServices& keep);
Result<void> start_services(const Site& site, const std::vector<std::string>& stopped);

}  // namespace gpuward
