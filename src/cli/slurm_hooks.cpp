#include "agent/life_cycle/hooks.h"
#include "cli/console.h"
#include "cli/settings.h"

namespace gpuward {
namespace {

// Slurm drains a node whose prolog or epilog fails, so not even a broken configuration makes one fail.
int run(Hook hook, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) {
    print_error(config.error().message);
    return 0;
  }
  return run_hook(hook, {*config, common.root, state_dir_of(common, *config)}, common.dry_run, print_error) ? 1 : 0;
}

Command hook_command(Hook hook, std::string name, std::string summary) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .run = [hook](const CommonOptions& common) { return run(hook, common); },
          .changes_things = true};
}

}  // namespace

Command slurm_prolog_command() {
  return hook_command(Hook::prolog, "prolog", "For Slurm's Prolog: keep the job from starting on a bad GPU");
}

Command slurm_epilog_command() {
  return hook_command(Hook::epilog, "epilog", "For Slurm's Epilog: look for new faults and leftover processes");
}

Command slurm_healthcheck_command() {
  return hook_command(Hook::healthcheck, "healthcheck",
                      "For Slurm's HealthCheckProgram: drain a node that has a fault");
}

}  // namespace gpuward
