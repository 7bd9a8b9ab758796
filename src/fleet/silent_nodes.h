#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fleet/hub_findings.h"

namespace gpuward::fleet {

constexpr std::string_view kSilentFamily = "silent/";

// A node that was last heard in a remedy may be rebooting, and is given this long.
constexpr Seconds kRebootPatience{1800};

struct SilentNode {
  std::string name;
  double heard_at = 0;
  bool was_in_remedy = false;
};

// All that should have an open incident, or nothing if exactly those have one. `sound_for` is how long this hub has
// been able to hear them.
std::optional<std::vector<SilentNode>> silent_nodes_if_changed(const LiveFleet& fleet, double now, Seconds sound_for);

FleetFinding finding_of(const SilentNode& node);

}  // namespace gpuward::fleet
