#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gpuward::k8s::setup {

// What one workload made of one GPU.
struct MeasuredUse {
  std::string name;  // "namespace/pod" where that is known
  std::string node;  // empty if it is not known
  std::optional<double> peak_memory_mib;
  std::optional<double> utilization;  // the mean, from 0 to 1
  bool is_one_look = false;
};

// The output of gpuward jobs --json, scrapes of the agent or dcgm-exporter, and nvidia-smi's output: files, folders,
// archives or "-". Idle GPUs are left out. Fails if any file cannot be read, or none shows any use.
Result<std::vector<MeasuredUse>> read_measured_use(const std::vector<std::string>& paths);
Result<std::vector<MeasuredUse>> parse_measured_use(std::string_view text);

}  // namespace gpuward::k8s::setup
