#pragma once

#include "fleet/live_fleet.h"
#include "model/fleet_api.h"

namespace gpuward::fleet {

// Sets `silenced_until` in those that are open.
void mark_silences(const LiveFleet& fleet, std::span<FleetIncident> incidents, double now);

// What gpuward has done about an incident, and who must move next.
Attention attention_for(const LiveFleet& fleet, FleetIncident incident, double now);

// Fills in the overview's list, and its two counts.
void gather_attention(const LiveFleet& fleet, Overview& overview);

}  // namespace gpuward::fleet
