#pragma once

#include <string>

#include "agent/life_cycle/site.h"
#include "mig/report.h"

// NVIDIA's mig-manager, which would undo a change that is made behind its back.

namespace gpuward::mig {

// How it shows that it is in charge of this node; nothing if it is not. Fails if Kubernetes cannot be asked.
Result<Text> find_manager(const Site& site);

Handover hand_over(const Site& site, const std::vector<GpuPlan>& plans);

// Whether its systemd unit applies a layout of its own at each boot.
bool manager_runs_at_boot(const std::string& root);

}  // namespace gpuward::mig
