#pragma once

#include <span>
#include <vector>

#include "fleet/hub_findings.h"

namespace gpuward::fleet {

constexpr std::string_view kOddFamily = "odd/";

// Drivers, firmware and NVLink counts that differ from a clear majority of the nodes with the same cluster, model and
// number of GPUs. The nodes that share an odd value are one finding. Those that are `open` take less to be kept.
std::vector<FleetFinding> find_odd_nodes(std::span<const NodeFacts> nodes, std::span<const FleetFinding> open);

}  // namespace gpuward::fleet
