#pragma once

#include <string>
#include <vector>

#include "model/fleet_api.h"
#include "views/style.h"

// `gpuward history --hub`. The lists are given, and shown, oldest first.

namespace gpuward::fleet {

std::string render_incidents_text(const std::vector<FleetIncident>& incidents, const std::vector<Stay>& stays,
                                  const Style& style);
std::string render_incidents_json(const std::vector<FleetIncident>& incidents, const std::vector<Stay>& stays);

std::string render_past_text(const std::vector<NodeStep>& steps, const Style& style);
std::string render_past_json(const std::vector<NodeStep>& steps);

std::string render_past_text(const std::vector<NodeTest>& tests, const Style& style);
std::string render_past_json(const std::vector<NodeTest>& tests);

std::string render_ticket_text(const Ticket& ticket);
std::string render_ticket_json(const Ticket& ticket);

}  // namespace gpuward::fleet
