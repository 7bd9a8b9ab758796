#pragma once

#include <vector>

#include "model/active_test.h"

namespace gpuward {

// Completes the setting and the ceiling of a result that has a speed, from what NVML says of its GPUs.
void describe_setting(TestResult& result, const std::vector<Gpu>& gpus);

}  // namespace gpuward
