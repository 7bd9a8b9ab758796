#pragma once

#include <span>
#include <string>

#include "fleet/notices.h"

// The bodies of a hub's notifications. `hub_url` is for links.

namespace gpuward::fleet {

// `verdict` is that of the incident's node.
std::string render_webhook_notice(const FleetIncident& incident, const News& news, std::optional<Verdict> verdict,
                                  const Text& hub_url);
std::string render_slack_notice(const FleetIncident& incident, const News& news, const Text& hub_url);
std::string render_alertmanager_notice(const FleetIncident& incident, const News& news, double now,
                                       const Text& hub_url);

struct FiringAlert {
  const FleetIncident* incident = nullptr;
  Severity told_as = Severity::warning;
};

// Alertmanager takes an alert for resolved at `until`, unless it is told again.
std::string render_firing_alerts(std::span<const FiringAlert> alerts, double until, const Text& hub_url);

}  // namespace gpuward::fleet
