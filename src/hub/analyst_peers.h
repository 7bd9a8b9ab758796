#pragma once

#include <functional>
#include <memory>

#include "fleet/peer_pass.h"
#include "hub/hub_parts.h"

namespace gpuward::fleet {

// Compares peers again and again. It gathers on the loop, between other work, and compares in the worker.
class PeerRounds {
 public:
  PeerRounds(HubParts hub, Worker& worker, std::function<void(const PeerOutcome&)> on_pass);

  void start();
  [[nodiscard]] const FleetPeers& latest() const { return latest_; }

 private:
  void step();
  void finish();

  HubParts hub_;
  Worker& worker_;
  std::function<void(const PeerOutcome&)> on_pass_;
  PeerGatherer gatherer_;
  std::shared_ptr<PeerOutcome> outcome_ = std::make_shared<PeerOutcome>();  // the worker's, while it has a batch
  Seconds cost_{0};
  FleetPeers latest_;
  Timer timer_;
};

// The pause after an analysis, so that it takes at most a fortieth of a core.
Seconds pause_after(Seconds cost, const HubConfig& config);

}  // namespace gpuward::fleet
