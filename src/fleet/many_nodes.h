#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fleet/hub_findings.h"

// Incidents of one kind and code that open on many nodes at once become the parts of one.

namespace gpuward::fleet {

constexpr std::string_view kManyFamily = "many/";
constexpr std::int64_t kWaveSeconds = 300;

// 3 of 4 nodes, 7 of 1,000, 20 of 10,000.
std::size_t nodes_for_a_wave(std::size_t nodes_in_fleet);

struct Wave {
  std::string key;
  std::vector<std::int64_t> parts;      // the open ones
  std::vector<std::string> nodes;       // theirs, each once, in no order
  Finding example;                      // the most severe
  std::optional<FleetFinding> earlier;  // its incident, if it has one
};

// All that should have an open incident, or nothing if those are stored as they should be.
std::optional<std::vector<Wave>> waves_if_changed(const LiveFleet& fleet);

FleetFinding finding_of(const Wave& wave, std::span<const NodeFacts> fleet);

}  // namespace gpuward::fleet
