#include "cli/command.h"

namespace gpuward {

Command slurm_command() {
  return {
      .name = "slurm",
      .summary = "Set Slurm up for GPUs, check its configuration, and keep jobs off bad GPUs",
      .subcommands = {},
  };
}

}  // namespace gpuward
