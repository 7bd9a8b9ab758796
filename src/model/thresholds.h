#pragma once

#include "base/time.h"
#include "model/gpu.h"

namespace gpuward {

// For the rules over time. docs/configuration.md explains each.
struct Thresholds {
  Seconds confirm{2};
  Seconds clear_after{10};
  double clear_ratio = 0.5;

  std::int64_t ecc_weekly_errors = 100;
  double ecc_growth = 1.5;

  Seconds nvlink_window{600};
  double nvlink_errors_per_minute = 10;
  double nvlink_critical_errors_per_minute = 6000;
  double nvlink_recoveries = 2;

  Seconds throttle_window{600};
  double throttle_share = 0.25;
  double throttle_clock_loss = 0.05;

  Seconds pcie_window{600};
  Decimal pcie_replays_per_minute;  // by default it follows from the link's speed and width

  Seconds repeat_window{30 * 86400};
  std::int64_t repeat_count = 3;
};

}  // namespace gpuward
