#include "model/peers.h"

#include <algorithm>

namespace gpuward {
namespace {

template <class T>
Reading scaled(const std::optional<T>& value, double factor = 1) {
  return value >= 0 ? Reading(static_cast<float>(static_cast<double>(*value) * factor)) : std::nullopt;
}

Reading both_ways(Decimal sent, Decimal received) {
  return sent && received ? scaled(Decimal(*sent + *received)) : std::nullopt;
}

}  // namespace

bool PeerSample::has_readings() const {
  return std::ranges::any_of(kPeerMeasures, [this](PeerMeasure measure) { return (this->*measure).has_value(); });
}

PeerGpu peer_of(const Gpu& gpu) {
  return {.source = gpu.source,
          .index = gpu.index,
          .uuid = gpu.uuid,
          .pci = gpu.pci,
          .model = gpu.name,
          .is_divided = gpu.mig_enabled == true || !gpu.mig_devices.empty()};
}

PeerSample sample_of(const Gpu& gpu, Decimal at) {
  static const Telemetry none;
  const Telemetry& telemetry = gpu.telemetry ? *gpu.telemetry : none;
  const Activity& activity = telemetry.activity;
  const Reading nvlink = both_ways(activity.nvlink_tx_bytes_per_s, activity.nvlink_rx_bytes_per_s);
  return {.at = at,
          .utilization = gpu.utilization_percent ? scaled(gpu.utilization_percent, 0.01) : scaled(activity.graphics),
          .sm_activity = scaled(activity.sm),
          .tensor_activity = scaled(activity.tensor),
          .dram_activity = activity.dram ? scaled(activity.dram) : scaled(gpu.memory_utilization_percent, 0.01),
          .memory_mib = scaled(gpu.memory_used_mib),
          .sm_clock_mhz = scaled(gpu.sm_clock_mhz),
          .memory_clock_mhz = scaled(gpu.memory_clock_mhz),
          .power_w = scaled(gpu.power_w),
          .power_limit_w = scaled(gpu.power_limit_w),
          .temperature_c = scaled(gpu.temperature_c),
          .nvlink_bytes_per_s =
              nvlink > 0 || !telemetry.nvlink_kib_per_s ? nvlink : scaled(telemetry.nvlink_kib_per_s, 1024),
          .pcie_bytes_per_s = both_ways(activity.pcie_tx_bytes_per_s, activity.pcie_rx_bytes_per_s),
          .clock_reasons = gpu.clock_reasons};
}

void drop_every_other(std::vector<PeerSample>& samples) {
  const std::size_t kept = (samples.size() + 1) / 2;
  for (std::size_t i = 1; i < kept; ++i) samples[i] = samples[2 * i];
  samples.resize(kept);
}

}  // namespace gpuward
