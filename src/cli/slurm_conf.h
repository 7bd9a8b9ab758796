#pragma once

#include "cli/command.h"

namespace gpuward {

Command slurm_gres_command();
Command slurm_lint_command();

}  // namespace gpuward
