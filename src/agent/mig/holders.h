#pragma once

#include <vector>

#include "agent/life_cycle/site.h"
#include "mig/plan.h"

namespace gpuward::mig {

// Names the Slurm jobs and pods that have been given the GPUs, with or without a process on them. Only a running agent
// knows that.
void note_holders(const Site& site, std::vector<GpuPlan>& plans);

}  // namespace gpuward::mig
