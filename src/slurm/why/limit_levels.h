#pragma once

#include <string>
#include <vector>

#include "slurm/why/probes.h"

namespace gpuward::why_job {

// A QOS or an association whose limits apply to a job.
struct LimitLevel {
  bool is_qos = false;
  std::string owner;          // "QOS normal", "account physics"
  std::string selector;       // for sacctmgr modify
  std::vector<Limit> limits;  // with the use of the job's own user and account
};

// In Slurm's order of precedence: the partition's QOS, the job's QOS, the user's association, then the accounts above.
std::vector<LimitLevel> limit_levels(const Inquiry& inquiry, const Place& place);

}  // namespace gpuward::why_job
