#pragma once

#include <optional>
#include <string>

#include "model/gpu.h"

namespace gpuward {

// What slurmd tells a prolog or epilog of its job.
struct HookJob {
  std::string id;
  std::string sluid;  // from Slurm 26.05 on
  Number uid;
  std::string gpus;  // UUIDs, or positions among the GPUs of gres.conf; empty if it has none on this node
};

HookJob read_hook_job();
bool is_in_slurm_hook();

// By its cgroup, or where Slurm uses none by its owner and environment. This can block on a process that is stuck.
bool is_process_of(const HookJob& job, const std::string& root, std::int64_t pid);

}  // namespace gpuward
