#pragma once

#include <functional>
#include <memory>

#include "hub/hub_parts.h"

namespace gpuward::fleet {

// On the hub that leads, tells each target once of each incident, and once when it clears.
class Herald {
 public:
  // It decides nothing new while `may_decide` is false, unless that lasts.
  Herald(HubParts hub, std::function<bool()> may_decide);

  void start();
  void on_incidents_changed();  // or the silences

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpuward::fleet
