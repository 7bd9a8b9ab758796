#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "agent/mig/change.h"

namespace gpuward::mig {

struct Target {
  GpuState before;
  bool is_enabled = false;
  // Asked again at each step, since a GPU may tell its profiles only once MIG is on.
  std::function<Result<Layout>(const GpuState& now)> layout_on;
  bool keeps_pending_mode = false;  // one that was pending before

  bool is_touched = false;
  bool waits_for_boot = false;
};

// The same GPU, if it can be read and changed.
Result<GpuState> find_again(const std::vector<GpuState>& gpus, const GpuState& before);

// Takes the GPUs from any state to their targets: destroys, sets modes, resets where a mode needs it, creates, and
// checks. It stops at the first failure. The agent must have let go of the driver. Gives all GPUs as they then are.
Result<std::vector<GpuState>> converge(const Site& site, const ChangeOptions& options, std::span<Target> targets);

}  // namespace gpuward::mig
