#include "cli/command.h"
#include "cli/slurm_conf.h"

namespace gpuward {

Command slurm_command() {
  return {
      .name = "slurm",
      .summary = "Set Slurm up for GPUs, check its configuration, and keep jobs off bad GPUs",
      .subcommands = {slurm_setup_command(), slurm_gres_command(), slurm_lint_command(), slurm_prolog_command(),
                      slurm_epilog_command(), slurm_healthcheck_command()},
  };
}

}  // namespace gpuward
