#pragma once

#include <optional>
#include <span>

#include "fleet/hub_findings.h"

namespace gpuward::fleet {

constexpr std::string_view kTravelFamily = "travel/";
constexpr Seconds kTravelWindow{90 * 86400};

// For a GPU that is still in a node, if `faults` show it failing by itself in more than one.
std::optional<FleetFinding> find_travelling_fault(const Stay& stay, std::span<const FleetIncident> faults);

}  // namespace gpuward::fleet
