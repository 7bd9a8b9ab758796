#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/active_test.h"

namespace gpuward {

struct Target {
  TestDevice device;
  Text refusal;            // why it is not to be tested
  bool is_shared = false;  // tested beside other work, so that its speed means nothing
};

struct TargetChoice {
  std::string list;       // indices, ranges, UUIDs or PCI addresses, separated by commas; empty for all
  bool by_minor = false;  // numbers count device files, as Slurm does, and not as nvidia-smi does
  bool force = false;
  std::vector<std::int64_t> minors;  // of the device files that count, if not all do
};

// A GPU in MIG mode stands for its MIG devices. Fails on a list that names something which is not there.
Result<std::vector<Target>> choose_targets(const std::vector<Gpu>& gpus, const TargetChoice& choice);

}  // namespace gpuward
