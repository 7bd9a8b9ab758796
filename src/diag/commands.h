#pragma once

#include <vector>

#include "diag/runner.h"

namespace gpuward {

// Runs a program of the site's choosing on the targets. A report of dcgmi or nccl-tests in its output goes into `node`,
// for the rules to judge. Any other program is judged by its exit status, as a monitoring plugin is.
CommandResult run_test_command(const TestCommand& command, const std::vector<Target>& targets,
                               const TestObserver& observer, Snapshot& node);

}  // namespace gpuward
