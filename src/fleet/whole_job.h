#pragma once

#include <vector>

#include "model/fleet_jobs.h"

namespace gpuward::fleet {

// A job from its nodes' records, each of which has `node` set.
FleetJob whole_job(FleetJobRow row, std::vector<JobRecord> parts);

}  // namespace gpuward::fleet
