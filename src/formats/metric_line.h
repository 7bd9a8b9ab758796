#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"

namespace gpuward {

// One sample of Prometheus's text format: name{label="value",...} 1.5 1700000000000. It points into the line.
struct MetricLine {
  struct Label {
    std::string_view name;
    std::string_view escaped;
  };

  std::string_view name;
  std::string_view label_text;  // all between the braces
  std::vector<Label> labels;
  std::string_view value_text;
  double value = 0;  // may be NaN or infinite
  Decimal at;        // seconds since 1970

  // Nothing for an empty one too, as in Prometheus. Cut to 256 bytes.
  [[nodiscard]] Text label(std::string_view label_name) const;
};

// The name at the front of `line`, if labels or a value follow it.
std::string_view metric_name(std::string_view line);

Result<MetricLine> parse_metric_line(std::string_view line);

}  // namespace gpuward
