#include "usage/shares.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace gpuward {
namespace {

using Readings = GpuMeasures<Decimal>;
constexpr std::array kDivisible{&Readings::utilization, &Readings::sm_activity, &Readings::power_w,
                                &Readings::nvlink_bytes_per_s, &Readings::pcie_bytes_per_s};

double utilization_of(const Holder& holder) {
  double percent = 0;
  for (const ProcessLoad* process : holder.processes)
    percent += static_cast<double>(process->utilization_percent.value_or(0));
  return percent;
}

double presence_of(const Holder& holder) {
  return holder.processes.empty() ? 0 : 1;
}

std::vector<double> weights_of(const std::vector<Holder>& holders) {
  std::vector<double> weights(holders.size());
  for (const auto measure : {utilization_of, presence_of}) {
    std::ranges::transform(holders, weights.begin(), measure);
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    if (sum == 0) continue;
    for (double& weight : weights) weight /= sum;
    return weights;
  }
  std::ranges::fill(weights, 1.0 / static_cast<double>(holders.size()));
  return weights;
}

Decimal memory_of(const Holder& holder) {
  double mib = 0;
  for (const ProcessLoad* process : holder.processes) {
    if (!process->memory_mib) return std::nullopt;
    mib += static_cast<double>(*process->memory_mib);
  }
  return mib;
}

}  // namespace

Share whole_of(const DeviceLoad& load) {
  const Readings& readings = load.readings;
  Share share{.readings = readings,
              .whole_utilization = readings.utilization,
              .silent_s = load.silent_s,
              .is_estimate = load.is_estimate,
              .is_observed = readings.utilization || readings.memory_mib || readings.sm_clock_mhz};
  if (const Decimal busy = readings.sm_activity ? readings.sm_activity : readings.utilization) {
    share.idle = std::clamp(1 - *busy, 0.0, 1.0);
  } else if (share.is_observed && load.processes.empty()) {
    share.idle = 1;
  }
  return share;
}

Share without_work(Share share) {
  share.readings = {.power_w = share.readings.power_w};
  share.idle = share.whole_utilization = std::nullopt;
  return share;
}

std::vector<Share> divide(const Share& whole, const std::vector<Holder>& holders) {
  std::vector<Share> shares(holders.size(), whole);
  const std::vector<double> weights = holders.size() > 1 ? weights_of(holders) : std::vector<double>{};
  for (std::size_t i = 0; i < shares.size(); ++i) {
    Share& share = shares[i];
    share.is_occupied = !holders[i].processes.empty();
    if (weights.empty()) continue;
    share.is_estimate = true;
    share.time /= static_cast<double>(holders.size());
    for (const auto member : kDivisible) {
      if (Decimal& reading = share.readings.*member) *reading *= weights[i];
    }
    if (share.is_observed) share.readings.memory_mib = memory_of(holders[i]);
  }
  return shares;
}

}  // namespace gpuward
