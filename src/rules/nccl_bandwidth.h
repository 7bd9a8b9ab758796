#pragma once

#include <string>

#include "model/policy.h"

namespace gpuward {

// How a run's bus bandwidth compares with the baseline, or else with the configured floor.
struct BandwidthComparison {
  enum class Outcome { not_compared, enough, low };

  Outcome outcome = Outcome::not_compared;
  std::string detail;  // the figures, or why there was nothing to compare
};

BandwidthComparison compare_bandwidth(const NcclRun& run, const Policy& policy);

}  // namespace gpuward
