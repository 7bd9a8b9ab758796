#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/node_outcome.h"
#include "remedy/scheduler.h"

namespace gpuward {

struct MaintenancePlan {
  std::vector<std::string> nodes;
  std::vector<std::string> command;  // "{}" stands for the node
  std::string reason;
  std::size_t at_once = 1;
  std::int64_t test_level = 2;  // 0 for no test
  bool reboots = false;
  bool evicts = false;
  bool is_on_kubernetes = false;
  Seconds timeout{3600};  // of each step but the wait for jobs
  Seconds poll{2};
};

struct MaintenanceObserver {
  std::function<void(const std::string& node, std::string_view news)> tell;
  std::function<bool()> wants_to_stop;
};

// A node on which an earlier run failed is taken up again; after a failed test, only by a run that tests. Any other
// that is out is in someone's hands, or has a fault that this may not cure.
bool can_maintain(const NodeState& node, const MaintenancePlan& plan);

// Drains, runs the command, tests and resumes. After a failure no new node is begun, those that were only draining
// are put back, and the others are seen through. A command is never killed but for its timeout.
std::vector<NodeOutcome> maintain(Scheduler& scheduler, const MaintenancePlan& plan,
                                  const MaintenanceObserver& observer);

}  // namespace gpuward
