#pragma once

#include "base/result.h"
#include "model/uplink.h"

namespace gpuward::fleet {

// Letters, digits, '.', '-' and '_', beginning with one of the first two.
bool is_node_name(std::string_view name);

// Whether a report that has been decoded keeps to the limits, and makes sense.
Result<void> check_report(const Report& report);

}  // namespace gpuward::fleet
