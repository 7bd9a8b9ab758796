#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fleet/live_fleet.h"
#include "model/finding_kinds.h"

// What the analyses of the fleet share. The keys of one analysis all begin with the name of its family.

namespace gpuward::fleet {

// A warning with its kind's advice.
Finding hub_finding(FindingId id, Action action, std::string summary, std::vector<std::string> evidence = {});

// For one node or for several, which must be in natural order.
FleetFinding finding_on(std::vector<std::string> nodes, std::string key, Finding finding);

// "gpu[01-04,07]", cut short if it is long. They must be in natural order.
std::string names_text(std::span<const std::string> nodes);

// A family's open incidents, by key. They last until the fleet next changes.
using OpenIncidents = std::map<std::string_view, const FleetIncident*>;
OpenIncidents open_incidents_in(const LiveFleet& fleet, std::string_view family);

// What keeps an incident open as it is.
FleetFinding as_found(const FleetIncident& incident);

// Whether storing these would change nothing. Parts are not looked at.
bool are_stored(std::span<const FleetFinding> findings, const OpenIncidents& open);

// A node as another thread may see it.
struct NodeFacts {
  std::string name;
  std::shared_ptr<const NodeProfile> profile;
  bool is_silent = false;
  bool has_link_incident = false;  // an open one of its own that can account for NVLinks that are down
  Text job;                        // on the first of its GPUs that has one
};

// Of those that are not revoked, in natural order.
std::vector<NodeFacts> facts_of(const LiveFleet& fleet, double now);

bool is_member(const LiveFleet& fleet, std::string_view node);

}  // namespace gpuward::fleet
