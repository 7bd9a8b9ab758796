#pragma once

#include "model/fleet_api.h"
#include "usage/peers/report.h"

namespace gpuward::fleet {

// For the views of `gpuward peers`. It counts the GPUs, and lists none.
PeerReport report_of(const FleetPeers& peers);

// Adds the comparison of some of the fleet's jobs, within FleetPeers' limits. It counts only the GPUs that were
// compared.
void add_report(const PeerReport& report, FleetPeers& peers);

}  // namespace gpuward::fleet
