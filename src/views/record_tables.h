#pragma once

#include <span>

#include "model/active_test.h"
#include "model/fleet.h"
#include "model/life_cycle.h"
#include "views/style.h"

// What a node remembers, in the tables that a node's views and the fleet's share. Each has a row for each item.

namespace gpuward {

Table incident_rows(std::span<const Incident> incidents);
Table step_rows(std::span<const Step> steps);
Table test_rows(std::span<const TestRun> runs);

namespace fleet {

inline Incident plain_incident(const FleetIncident& incident) {
  return {incident.id, detached(incident.finding), incident.opened_at, incident.cleared_at, incident.cleared_by};
}

// Its node, or the first few ranges of its nodes; "fleet" if it has none.
std::string place_of(const FleetIncident& incident);

}  // namespace fleet
}  // namespace gpuward
