#pragma once

#include "model/active_test.h"
#include "model/fleet.h"
#include "model/life_cycle.h"
#include "views/json_parts.h"

// What a node remembers, in the JSON that a node's views and the fleet's share.

namespace gpuward::json_parts {

Json date_json(Number seconds);
Json incident_json(const Incident& incident);
Json incident_json(const fleet::FleetIncident& incident);
Json step_json(const Step& step);
Json run_json(const TestRun& run);

}  // namespace gpuward::json_parts
