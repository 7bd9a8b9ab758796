#include "kubernetes/plan/sizing.h"

#include <algorithm>

#include "base/units.h"

namespace gpuward::k8s::setup {

Result<Allowance> allowance_for(std::span<const MeasuredUse> uses, double gpu_memory_mib) {
  constexpr double kUsableMemory = 0.9;
  const auto largest = std::ranges::max_element(uses, {}, &MeasuredUse::peak_memory_mib);
  if (largest == uses.end() || !largest->peak_memory_mib)
    return fail("the measurements do not show the GPU memory of these workloads");
  const MeasuredUse& busiest = *std::ranges::max_element(uses, {}, &MeasuredUse::utilization);
  const auto how_many = [](double each, double room) {
    constexpr double kRounding = 1e-6;
    return each * kMostReplicasAdvised <= room ? kMostReplicasAdvised
                                               : static_cast<std::int64_t>(room / each + kRounding);
  };
  Allowance allowance{std::min(how_many(*largest->peak_memory_mib, gpu_memory_mib * kUsableMemory),
                               how_many(busiest.utilization.value_or(0), 1)),
                      fmt::format("{} peaked at {} of {}", largest->name, mib_text(largest->peak_memory_mib),
                                  mib_text(gpu_memory_mib))};
  allowance.reason += busiest.utilization
                          ? fmt::format(", and {} kept a GPU {} busy", busiest.name, percent_text(busiest.utilization))
                          : ", and no load was measured";
  return allowance;
}

}  // namespace gpuward::k8s::setup
