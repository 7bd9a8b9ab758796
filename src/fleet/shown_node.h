#pragma once

#include "fleet/live_fleet.h"
#include "model/fleet_api.h"

namespace gpuward::fleet {

// A node as it is to be shown at one moment: unknown and without readings if it is silent, and otherwise with what the
// hub has found on top of its own verdict.
class ShownNode {
 public:
  ShownNode(const LiveFleet& fleet, const LiveNode& node, double now);

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] Verdict verdict_of(std::size_t gpu) const;
  [[nodiscard]] std::span<const GpuPulse> pulse() const;
  [[nodiscard]] bool is_out_of_service() const;

  [[nodiscard]] NodeRow row() const;
  [[nodiscard]] GpuState state_of(std::size_t gpu) const;
  [[nodiscard]] std::vector<GpuState> gpus() const;
  [[nodiscard]] NodeDetail detail() const;  // without what the database has
  [[nodiscard]] NodeSamples samples() const;

 private:
  const LiveFleet& fleet_;
  const LiveNode& node_;
  double now_;
  bool is_silent_;
  std::vector<const FleetIncident*> open_;
};

}  // namespace gpuward::fleet
