#pragma once

#include <span>
#include <vector>

#include "fleet/hub_findings.h"
#include "model/fleet_jobs.h"

namespace gpuward::fleet {

constexpr std::string_view kFailingFamily = "jobs/";
constexpr Seconds kJobEndsWindow{7 * 86400};
constexpr std::int64_t kMostJobEnds = 200'000;

// The nodes on which jobs of several users fail more often than chance allows. Nodes that the jobs cannot tell apart
// are one finding. Those that are `open` take less to be kept.
std::vector<FleetFinding> find_failing_nodes(std::span<const JobEnd> ends, double now,
                                             std::span<const FleetFinding> open);

}  // namespace gpuward::fleet
