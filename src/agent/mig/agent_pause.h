#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/life_cycle/site.h"

namespace gpuward::mig {

// Has a running agent let go of the driver. False if none runs, or if someone else has paused it and so will resume it.
Result<bool> pause_agent(const Site& site);

// Links and the fabric take a while to come back after a change of mode, and the agent would take that for a fault.
// Waits until all is as the agent remembers it, or for as long as a fault that goes by itself must stay away.
void wait_for_links(const Site& site, const std::function<bool()>& is_interrupted);

Result<void> resume_agent(const Site& site);

}  // namespace gpuward::mig
