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

// `before` has the log of this boot and the record of tests; `after` has the readings after the run, and only what was
// logged during it. Gives `run` its verdict, and marks the results that were too slow.
TestVerdict judge_tests(Snapshot before, Snapshot after, TestRun& run, const Policy& policy,
                        const Thresholds& thresholds);

}  // namespace gpuward
