#pragma once

#include "fleet/live_fleet.h"
#include "model/fleet_api.h"

// Answers about the whole fleet. Each takes one pass over it.

namespace gpuward::fleet {

// With its counts, its use and what needs attention.
Overview overview_of(const LiveFleet& fleet, double now);
FleetSample use_of(const LiveFleet& fleet, double now);

FleetMap map_of(const LiveFleet& fleet, MapMeasure measure, double now);

struct NodeQuery {
  std::string text;  // in its name, cluster, model or driver
  std::optional<Verdict> verdict;
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};
NodeList list_nodes(const LiveFleet& fleet, const NodeQuery& query, double now);

LabList labs_of(const LiveFleet& fleet, double now);

}  // namespace gpuward::fleet
