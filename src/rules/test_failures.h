#pragma once

#include <vector>

#include "model/active_test.h"
#include "rules/node_view.h"

namespace gpuward {

// What the results hold against GPUs and links. Marks those results that were too slow.
std::vector<StandingFailure> find_test_failures(const NodeView& view, std::vector<TestResult>& results);

}  // namespace gpuward
