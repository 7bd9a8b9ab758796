#pragma once

#include <string_view>
#include <vector>

#include "slurm/why/cluster.h"

namespace gpuward::why_job {

// "7", "7_3", "7_[4-9%2]", "7+1", or a SLUID.
bool is_job_id(std::string_view text);

// The 7 of each of those; nothing of a SLUID.
std::string_view leading_number(std::string_view id);

// The one job, or all the records of an array or a heterogeneous job. Takes "7_*" too, as a dependency writes it.
std::vector<const Job*> find_jobs(const Cluster& cluster, std::string_view id);

}  // namespace gpuward::why_job
