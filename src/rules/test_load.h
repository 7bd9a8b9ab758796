#pragma once

#include "model/active_test.h"
#include "model/thresholds.h"
#include "rules/node_view.h"

namespace gpuward {

// What a test provoked besides its own result: ECC errors, NVLink errors and throttling.
void judge_test_load(const NodeView& view, const TestResult& result, const Thresholds& thresholds, Findings& findings);

}  // namespace gpuward
