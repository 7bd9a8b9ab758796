#pragma once

#include <optional>
#include <span>

#include "model/fleet_jobs.h"

namespace gpuward::fleet {

// Among a job's working GPUs of one model. Nothing if no two of them can be compared.
std::optional<SlowestGpu> slowest_gpu_of(std::span<const JobRecord> parts);

}  // namespace gpuward::fleet
