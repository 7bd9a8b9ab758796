#pragma once

#include <vector>

#include "usage/shares.h"

// Adding to one record.

namespace gpuward {

// What a workload had of the node in a span in which nothing changed hands.
struct Credit {
  struct Part {
    const Device* device = nullptr;
    Share share;
  };

  double from = 0;
  double to = 0;
  std::vector<Part> parts;
  const HostMeasures<Decimal>* host = nullptr;
};

void add_credit(const Credit& credit, JobRecord& record);

// The record's entry for a device, added if new.
DeviceUse& use_of(const Device& device, JobRecord& record);

void move_start(double earlier, JobRecord& record);

// For an end that is learned only after a restart: takes back the few seconds after it, though not their readings.
void cut_to_end(JobRecord& record);

void shift_times(double seconds, JobRecord& record);

}  // namespace gpuward
