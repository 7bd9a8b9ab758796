#pragma once

#include <memory>

#include "hub/hub_parts.h"
#include "model/fleet_api.h"

namespace gpuward::fleet {

// Looks for what only the fleet can see. Every hub compares peers, and the one that leads stores what it finds.
class Analyst {
 public:
  explicit Analyst(HubParts hub);

  void start();
  void on_incidents_changed();

  [[nodiscard]] const FleetPeers& peers() const;
  // Whether every open incident has been looked at as a possible part of a larger one, and the outcome stored.
  [[nodiscard]] bool has_folded() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpuward::fleet
