#pragma once

#include <string>

#include "slurm/tools.h"
#include "slurm/why/cluster.h"

namespace gpuward::why_job {

// Asks Slurm for the job, and then for what bears on it. Only a failure to get the job is an error; any other is a gap.
Result<Cluster> read_live(const SlurmTools& tools, const std::string& id);

}  // namespace gpuward::why_job
