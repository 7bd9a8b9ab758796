#pragma once

#include <span>

#include "model/wait_answer.h"
#include "slurm/why/cluster.h"

namespace gpuward::why_job {

// `jobs` is one job, or the records of an array or a heterogeneous job, and is not empty. `now` is on the cluster's
// wall clock. Pure.
WaitAnswer explain(const Cluster& cluster, std::span<const Job* const> jobs, Number now);

// The same for one record.
WaitAnswer explain_one(const Cluster& cluster, const Job& job, Number now);

}  // namespace gpuward::why_job
