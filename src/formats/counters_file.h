#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/metric_choice.h"

namespace gpuward {

// dcgm-exporter's "field, type, help" rows. A field that is listed twice counts once. An error names `file` and the
// line.
Result<std::vector<MetricChoice>> parse_counters_file(std::string_view text, std::string_view file);

}  // namespace gpuward
