#pragma once

#include "agent/life_cycle/site.h"
#include "base/child.h"
#include "diag/targets.h"
#include "slurm/hook_job.h"

namespace gpuward {

enum class Hook { prolog, epilog, healthcheck };

// True if the hook is to fail. To Slurm that is a drain, so it is true only on a node that is drained already, and
// never because gpuward itself has failed, crashed or hung.
bool run_hook(Hook hook, const Site& site, bool dry_run, const LineSink& say);

TargetChoice gpus_of_job(const HookJob& job, const Site& site);

}  // namespace gpuward
