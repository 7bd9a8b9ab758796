#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "kubernetes/plan/measured_use.h"

namespace gpuward::k8s::setup {

constexpr std::int64_t kMostReplicasAdvised = 16;

struct Allowance {
  std::int64_t replicas = 0;  // below 2 if the GPU cannot be shared
  std::string reason;
};

// How many pods one GPU can take, whichever of these meet on it: nothing chooses which do. Memory goes by the largest
// peak, with a tenth to spare, and time by the busiest mean. Fails if no use shows its memory.
Result<Allowance> allowance_for(std::span<const MeasuredUse> uses, double gpu_memory_mib);

}  // namespace gpuward::k8s::setup
