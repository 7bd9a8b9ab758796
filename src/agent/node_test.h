#pragma once

#include <string>

#include "config/config.h"
#include "diag/runner.h"
#include "model/report.h"

namespace gpuward {

struct TestRequest {
  std::int64_t level = 1;
  std::vector<TestKind> only;  // empty for all of the level, and its commands
  std::optional<Seconds> duration;
  TargetChoice choice;
  bool new_baseline = false;
  std::string root;
  std::string state_dir;
};

struct TestOutcome {
  TestRun run;
  NodeReport report;
};

// One run of `gpuward test`: reads the node, tests it, judges, and stores the results. Fails only on a request that
// names GPUs which are not there.
Result<TestOutcome> test_node(const TestRequest& request, const Config& config, const TestObserver& observer);

}  // namespace gpuward
