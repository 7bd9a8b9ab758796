#pragma once

#include <memory>

#include "kubernetes/credentials.h"
#include "remedy/scheduler.h"

namespace gpuward::k8s {

struct SchedulerSettings {
  Access access;
  std::string name_space;  // of the leases
  Text pool_label;
};

// Unlike Slurm's, it refuses to change a node whose cordon has changed since it was read.
std::unique_ptr<Scheduler> make_scheduler(SchedulerSettings settings);

}  // namespace gpuward::k8s
