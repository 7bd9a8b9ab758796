#pragma once

#include <vector>

#include "demo/hardware.h"

namespace gpuward::demo {

// What the active tests up to `level` would see on this hardware. The rules judge it.
std::vector<TestResult> run_tests(const Hardware& hardware, std::int64_t level, double seconds);

}  // namespace gpuward::demo
