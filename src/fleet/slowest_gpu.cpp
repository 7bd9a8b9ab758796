#include "fleet/slowest_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/statistics.h"
#include "usage/diagnosis.h"
#include "usage/peers/gauges.h"
#include "usage/peers/groups.h"

namespace gpuward::fleet {
namespace {

constexpr double kLeastLoad = 0.3;
constexpr double kLikeLoad = 0.1;
constexpr double kTellingSeconds = 60;
constexpr double kTellingThrottle = 0.1;  // of the time, beyond the others'
constexpr double kDeviations = 5;

struct Runner {
  const JobRecord* part = nullptr;
  const DeviceUse* use = nullptr;

  [[nodiscard]] double mean(Total GpuMeasures<Total>::*measure) const {
    return (use->totals.*measure).mean().value_or(0);
  }
  [[nodiscard]] double clock() const { return mean(&GpuMeasures<Total>::sm_clock_mhz); }
};
using Runners = std::vector<Runner>;

double median_of(const Runners& runners, Total GpuMeasures<Total>::*measure) {
  std::vector<double> values;
  for (const Runner& runner : runners) values.push_back(runner.mean(measure));
  return median(std::move(values)).value_or(0);
}

// As a share of `usual`, scaled to match a standard deviation.
double deviation_of_clocks(const Runners& runners, double usual) {
  std::vector<double> gaps;
  for (const Runner& runner : runners) gaps.push_back(std::abs(runner.clock() - usual));
  return 1.4826 * median(std::move(gaps)).value_or(0) / usual;
}

struct Judged {
  SlowestGpu gpu;
  double behind = 0;  // as a share of the others' clock
};

std::optional<Judged> judge(Runners runners) {
  using Measures = GpuMeasures<Total>;
  // A mean clock counts idle time too, and a straggler is no less busy than those that wait for it.
  const double load = median_of(runners, &Measures::utilization);
  std::erase_if(runners, [&](const Runner& each) { return each.mean(&Measures::utilization) < load - kLikeLoad; });
  if (runners.size() < 2) return std::nullopt;
  const auto last = std::ranges::min_element(runners, {}, &Runner::clock);
  const Runner slowest = *last;
  runners.erase(last);

  const double usual = median_of(runners, &Measures::sm_clock_mhz);
  const double behind = 1 - slowest.clock() / usual;
  const auto beyond_others = [&](Total Measures::*measure) {
    return slowest.mean(measure) - median_of(runners, measure);
  };
  const bool is_throttled = beyond_others(&Measures::throttled) >= kTellingThrottle;
  // More work draws more power, and at the cap that lowers a sound GPU's clock.
  const bool does_more = beyond_others(&Measures::sm_activity) > kLikeLoad && beyond_others(&Measures::power_w) >= 0 &&
                         slowest.mean(&Measures::power_capped) > kTellingThrottle;
  const bool is_outlier = runners.size() >= peers::kFewestPeers && !does_more &&
                          behind >= std::max(peers::kSmClock.floor, kDeviations * deviation_of_clocks(runners, usual));
  SlowestGpu gpu{.node = slowest.part->node.value_or(""),
                 .device = slowest.use->device,
                 .sm_clock_mhz = slowest.clock(),
                 .others_sm_clock_mhz = usual,
                 .throttled = slowest.use->totals.throttled.mean(),
                 .stands_out = slowest.use->observed_s >= kTellingSeconds &&
                               (is_outlier || (is_throttled && behind >= peers::kSmClock.floor / 2))};
  const std::string name = fmt::format("GPU {} of {}", gpu.device.number(), gpu.node);
  const std::string clocks = fmt::format("{:.0f} MHz against {:.0f} MHz", slowest.clock(), usual);
  gpu.summary = gpu.stands_out
                    ? fmt::format("{} ran {:.0f}% slower than the job's others: {}{}", name, 100 * behind, clocks,
                                  is_throttled ? fmt::format(", and was throttled {:.0f}% of the time",
                                                             100 * gpu.throttled.value_or(0))
                                               : "")
                    : fmt::format("No GPU stands out; the lowest clock was that of {}: {}", name, clocks);
  if (usual - slowest.clock() < 1) gpu.summary = fmt::format("No GPU stands out; none ran below {:.0f} MHz", usual);
  return Judged{std::move(gpu), behind};
}

}  // namespace

std::optional<SlowestGpu> slowest_gpu_of(std::span<const JobRecord> parts) {
  std::map<std::string, Runners> by_model;
  for (const JobRecord& part : parts) {
    for (const DeviceUse& use : part.devices) {
      if (!use.device.instance && use.observed_s >= kLeastObservedSeconds && use.totals.sm_clock_mhz.mean() > 0 &&
          use.totals.utilization.mean() >= kLeastLoad)
        by_model[peers::model_key(use.device.model)].push_back({&part, &use});
    }
  }
  std::optional<Judged> worst;
  const auto weight = [](const Judged& each) { return std::pair(each.gpu.stands_out, each.behind); };
  for (auto& [model, runners] : by_model) {
    auto judged = judge(std::move(runners));
    if (judged && (!worst || weight(*judged) > weight(*worst))) worst = std::move(judged);
  }
  return worst ? std::optional(std::move(worst->gpu)) : std::nullopt;
}

}  // namespace gpuward::fleet
