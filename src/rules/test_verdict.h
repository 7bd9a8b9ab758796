#pragma once

#include <vector>

#include "model/active_test.h"
#include "model/report.h"
#include "model/snapshot.h"
#include "model/thresholds.h"

namespace gpuward {

struct TestVerdict {
  NodeReport report;
  std::vector<StandingFailure> failures;
};

// `node` has the readings after the run, and only what was logged during it. With `whole_node`, faults of GPUs that
// were not tested count too. Marks the results that were too slow.
TestVerdict judge_tests(Snapshot node, TestRun& run, const Policy& policy, const Thresholds& thresholds,
                        bool whole_node);

}  // namespace gpuward
