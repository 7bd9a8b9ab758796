#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/active_test.h"

namespace gpuward {

struct Slowness {
  Severity severity = Severity::warning;
  double share = 1;     // of what it should be
  std::string against;  // "its own earlier results"
  double expected = 0;
};

// How `result` falls short of this device's earlier results, of its like among `all`, or of its ceiling. Only the first
// two are evidence of harm, so the ceiling alone never drains.
std::optional<Slowness> judge_speed(const TestResult& result, const std::vector<TestResult>& all);

}  // namespace gpuward
