#pragma once

#include "config/hub_config.h"
#include "fleet/live_fleet.h"
#include "hub/database_link.h"

namespace gpuward::fleet {

// What each part of a hub is given. Only the event loop's thread may use them.
struct HubParts {
  EventLoop& loop;
  const HubConfig& config;
  const LiveFleet& fleet;
  DatabaseLink& database;
};

}  // namespace gpuward::fleet
