#pragma once

#include <span>
#include <vector>

#include "model/fleet_jobs.h"

namespace gpuward::fleet {

struct MergedRecord {
  JobRecord record;
  std::vector<DevicePlace> places;
};

// Parts that are in the order of their nodes, as one record. On several nodes its devices are numbered through the
// whole job, and its figures for the host are those of the mean node. Beyond `most_devices`, neighbours are added up.
MergedRecord merge_records(std::span<const JobRecord> parts, std::size_t most_devices);

}  // namespace gpuward::fleet
