#pragma once

#include <string>

namespace gpuward {

// One row of dcgm-exporter's counters file.
struct MetricChoice {
  std::string name;
  std::string type;  // "gauge", "counter" or "label"
  std::string help;
};

}  // namespace gpuward
