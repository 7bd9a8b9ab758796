#pragma once

#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "mig/gpu_state.h"

// Each of these asks the driver in a child process, which is given `timeout`. After a failure, part of the work may
// have been done: read again.

namespace gpuward::mig {

// Fails if the driver shows no GPU. One that cannot be read has a `problem`.
Result<std::vector<GpuState>> read_gpus(Seconds timeout);

Result<void> destroy_instances(const GpuState& state, const Layout& instances, Seconds timeout);
Result<void> create_instances(const GpuState& state, const Layout& instances, Seconds timeout);

// It succeeds too if the mode is only pending, and then gives the driver's reason.
Result<Text> set_mode(const GpuState& state, bool is_enabled, Seconds timeout);

}  // namespace gpuward::mig
