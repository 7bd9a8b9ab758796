#pragma once

#include "usage/peers/outliers.h"
#include "usage/peers/report.h"

namespace gpuward::peers {

// Turns differences into the report's findings, and marks the GPUs that they name. `report.gpus` must be filled.
void add_findings(const std::vector<Difference>& differences, PeerReport& report);

}  // namespace gpuward::peers
