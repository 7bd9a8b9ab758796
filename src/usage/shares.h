#pragma once

#include <vector>

#include "usage/meter.h"

namespace gpuward {

// A workload that has a device, with its processes there.
struct Holder {
  JobRecord* record = nullptr;
  std::vector<const ProcessLoad*> processes;
};

// What falls to one holder.
struct Share {
  double time = 1;  // of the device
  GpuMeasures<Decimal> readings;
  Decimal idle;  // of the whole device: 1 less its SM activity, or else its utilisation
  Decimal whole_utilization;
  double silent_s = 0;  // as in DeviceLoad
  bool is_estimate = false;
  bool is_observed = false;
  bool is_occupied = false;
};

Share whole_of(const DeviceLoad& load);

// For the moment in which a device changes hands, when its sample shows the work of someone who does not hold it.
Share without_work(Share share);

// A share for each holder. Time is divided evenly. Load and energy go by the utilisation of each one's processes; where
// the driver gives none, evenly to those that have a process; and where none has, evenly to all.
std::vector<Share> divide(const Share& whole, const std::vector<Holder>& holders);

}  // namespace gpuward
