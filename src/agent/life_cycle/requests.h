#pragma once

#include <string>

#include "model/node_outcome.h"
#include "remedy/scheduler.h"

// What a person asks for one node. None of these touches a drain that is not gpuward's.

namespace gpuward {

struct Requests {
  Scheduler& scheduler;
  bool dry_run = false;

  [[nodiscard]] NodeOutcome drain(const std::string& node, const Mark& mark) const;
  [[nodiscard]] NodeOutcome resume(const std::string& node) const;

  // The node's agent tests it, and resumes it if it passes.
  [[nodiscard]] NodeOutcome request_test(const std::string& node, std::int64_t level) const;
};

}  // namespace gpuward
