#pragma once

#include <string>

#include "slurm/tools.h"

namespace gpuward {

// Writes a line about a job that has ended to Slurm's accounting, where sacct shows it as AdminComment. Only the job's
// first node does, and not over a comment of someone else's.
Result<void> write_admin_comment(const SlurmTools& tools, const std::string& job, const std::string& node,
                                 std::string_view summary);

}  // namespace gpuward
