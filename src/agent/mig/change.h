#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/life_cycle/site.h"
#include "mig/report.h"

namespace gpuward::mig {

struct ChangeOptions {
  Seconds timeout{};               // for each visit to the driver
  bool may_wait_for_boot = false;  // leave a mode pending that no reset will bring
  std::function<bool()> is_interrupted;
  std::function<void(std::string_view step)> on_step;
};

// Brings every GPU to its plan, or else all of them back to how they were. Sets the report's outcome and reason, and on
// success the layouts as they now are.
void change_layouts(const Site& site, const ChangeOptions& options, Report& report);

}  // namespace gpuward::mig
