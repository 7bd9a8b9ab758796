#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "model/hardware.h"

namespace gpuward {

// This node's CPUs and memory from the proc and sys under `root`, without its GPUs.
Hardware read_live_host(const std::string& root);

// Adds the GPUs, from NVML. Fails when the driver does not answer.
Result<void> add_live_gpus(Hardware& hardware, const std::string& root, Deadline deadline);

// One node from any mix of nvidia-smi's outputs, lscpu and slurmd -C, in files as `check` reads them.
Result<Hardware> read_saved_hardware(std::span<const std::string> paths);

}  // namespace gpuward
