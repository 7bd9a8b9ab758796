#include "fleet/survey.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "fleet/attention.h"
#include "fleet/search.h"
#include "fleet/shown_node.h"

namespace gpuward::fleet {
namespace {

void count(Verdict verdict, VerdictCounts& counts) {
  constexpr std::array kCounts{&VerdictCounts::healthy, &VerdictCounts::warn, &VerdictCounts::drain,
                               &VerdictCounts::unknown};
  ++(counts.*kCounts.at(static_cast<std::size_t>(verdict)));
}

struct Use {
  void add(std::span<const GpuPulse> pulse) {
    constexpr float kIdleBelow = 0.05F;
    for (const GpuPulse& gpu : pulse) {
      utilization.add(gpu.readings.utilization, 1);
      power.add(gpu.readings.power_w, 1);
      held += gpu.job ? 1 : 0;
      idle += gpu.job && gpu.readings.utilization.value_or(1) < kIdleBelow ? 1 : 0;
    }
  }
  [[nodiscard]] FleetSample at(double now) const { return {now, utilization.mean(), power.integral(), held, idle}; }

  Total utilization;
  Total power;
  std::int64_t held = 0;
  std::int64_t idle = 0;
};

Number value_of(const PeerSample& readings, MapMeasure measure) {
  constexpr float kLargest = 99'999;
  const bool is_share = measure == MapMeasure::utilization;
  const Reading reading = is_share                       ? readings.utilization
                          : measure == MapMeasure::power ? readings.power_w
                                                         : readings.temperature_c;
  if (!reading) return std::nullopt;
  return std::lround(std::clamp(*reading * (is_share ? 100.0F : 1.0F), 0.0F, kLargest));
}

}  // namespace

Overview overview_of(const LiveFleet& fleet, double now) {
  Overview overview{.now = now};
  Use use;
  for (const auto& [name, node] : fleet.nodes()) {
    const ShownNode shown(fleet, node, now);
    count(shown.verdict(), overview.nodes);
    for (std::size_t gpu = 0; gpu < node.profile().gpus.size(); ++gpu) count(shown.verdict_of(gpu), overview.gpus);
    overview.nodes_out_of_service += shown.is_out_of_service() ? 1 : 0;
    use.add(shown.pulse());
  }
  overview.use = use.at(now);
  gather_attention(fleet, overview);
  return overview;
}

FleetSample use_of(const LiveFleet& fleet, double now) {
  Use use;
  for (const auto& [name, node] : fleet.nodes()) {
    if (!fleet.is_silent(node, now)) use.add(node.pulse);
  }
  return use.at(now);
}

FleetMap map_of(const LiveFleet& fleet, MapMeasure measure, double now) {
  constexpr float kMostWatts = 3000;  // so that one wrong reading cannot flatten the scale
  FleetMap map{.measure = measure, .full_scale = 100};
  map.nodes.reserve(fleet.nodes().size());
  for (const auto& [name, node] : fleet.nodes()) {
    const ShownNode shown(fleet, node, now);
    MapNode& row = map.nodes.emplace_back(MapNode{name, shown.verdict(), shown.is_out_of_service()});
    const std::size_t gpus = node.profile().gpus.size();
    for (std::size_t gpu = 0; gpu < gpus; ++gpu) row.health += name_of(shown.verdict_of(gpu)).front();
    if (measure == MapMeasure::health) continue;
    row.values.resize(gpus);
    for (std::size_t gpu = 0; gpu < shown.pulse().size(); ++gpu) {
      const PeerSample& readings = shown.pulse()[gpu].readings;
      row.values.at(gpu) = value_of(readings, measure);
      const float watts = readings.power_limit_w.value_or(readings.power_w.value_or(0));
      if (measure == MapMeasure::power && watts <= kMostWatts)
        map.full_scale = std::max<std::int64_t>(map.full_scale, std::lround(std::max(watts, 0.0F)));
    }
  }
  return map;
}

NodeList list_nodes(const LiveFleet& fleet, const NodeQuery& query, double now) {
  const Needle needle(query.text);
  struct Found {
    Verdict verdict;
    bool is_out;
    const LiveNode* node;
  };
  std::vector<Found> found;
  for (const auto& [name, node] : fleet.nodes()) {
    const NodeProfile& profile = node.profile();
    if (!needle.is_in(name) && !needle.is_in(profile.cluster) && !needle.is_in(profile.driver) &&
        (profile.gpus.empty() || !needle.is_in(profile.gpus[0].name))) {
      continue;
    }
    const ShownNode shown(fleet, node, now);
    const Verdict verdict = shown.verdict();
    if (query.verdict.value_or(verdict) == verdict) found.push_back({verdict, shown.is_out_of_service(), &node});
  }
  std::ranges::stable_sort(found, [](const Found& a, const Found& b) {
    return a.verdict == b.verdict ? a.is_out && !b.is_out : worse_of(a.verdict, b.verdict) == a.verdict;
  });
  NodeList list{.total = std::ssize(found)};
  for (std::int64_t at = query.offset; at < list.total && at - query.offset < query.limit; ++at)
    list.nodes.push_back(ShownNode(fleet, *found[at].node, now).row());
  return list;
}

LabList labs_of(const LiveFleet& fleet, double now) {
  constexpr std::size_t kMostLabs = 500;
  LabList list;
  for (const auto& [name, node] : fleet.nodes()) {
    if (!node.profile().lab.empty() && list.labs.size() < kMostLabs)
      list.labs.push_back({name, node.profile().lab, ShownNode(fleet, node, now).gpus()});
  }
  return list;
}

}  // namespace gpuward::fleet
