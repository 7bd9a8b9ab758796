#include "fleet/shown_node.h"

#include <algorithm>

#include "base/lists.h"
#include "fleet/attention.h"

namespace gpuward::fleet {
namespace {

// That a node was silent a moment ago is no mark against it.
bool warns(const FleetIncident* incident) {
  return incident->is_found_by_hub && incident->finding.id != "node-silent";
}

}  // namespace

ShownNode::ShownNode(const LiveFleet& fleet, const LiveNode& node, double now)
    : fleet_(fleet),
      node_(node),
      now_(now),
      is_silent_(fleet.is_silent(node, now)),
      open_(fleet.open_incidents_of(node.member.name)) {}

Verdict ShownNode::verdict() const {
  if (is_silent_) return Verdict::unknown;
  const Verdict own = node_.profile().verdict;
  return own == Verdict::healthy && std::ranges::any_of(open_, warns) ? Verdict::warn : own;
}

Verdict ShownNode::verdict_of(std::size_t gpu) const {
  if (is_silent_) return Verdict::unknown;
  const GpuProfile& profile = node_.profile().gpus.at(gpu);
  const auto names_it = [&](const FleetIncident* incident) {
    return warns(incident) && profile.uuid && incident->finding.uuid == profile.uuid;
  };
  return profile.verdict == Verdict::healthy && std::ranges::any_of(open_, names_it) ? Verdict::warn : profile.verdict;
}

std::span<const GpuPulse> ShownNode::pulse() const {
  return is_silent_ ? std::span<const GpuPulse>() : node_.pulse;
}

bool ShownNode::is_out_of_service() const {
  const std::optional<LifeCycleStatus>& cycle = node_.profile().life_cycle;
  // The phase moves on during a turn, and the drain is known only at its end.
  return node_.profile().drain ||
         (cycle && (cycle->phase != Phase::in_service || cycle->obstacle == Obstacle::someone_else));
}

NodeRow ShownNode::row() const {
  const Member& member = node_.member;
  const NodeProfile& profile = node_.profile();
  NodeRow row{.name = member.name,
              .cluster = profile.cluster,
              .verdict = verdict(),
              .is_silent = is_silent_,
              .standing = member.standing,
              .heard_at = node_.heard_at,
              .life_cycle = profile.life_cycle,
              .drain = profile.drain,
              .gpus = std::ssize(profile.gpus),
              .driver = profile.driver,
              .open_incidents = std::ssize(open_),
              .headline = open_.empty() ? Text() : open_.front()->finding.summary};
  if (!row.heard_at && member.heard_at) row.heard_at = static_cast<double>(*member.heard_at);
  for (const GpuProfile& gpu : profile.gpus) row.model = row.model ? row.model : gpu.name;
  Total utilization;
  Total power;
  for (const GpuPulse& gpu : pulse()) {
    utilization.add(gpu.readings.utilization, 1);
    power.add(gpu.readings.power_w, 1);
    row.temperature_c = std::max(row.temperature_c, Decimal(gpu.readings.temperature_c));
  }
  row.utilization = utilization.mean();
  row.power_w = power.integral();
  return row;
}

GpuState ShownNode::state_of(std::size_t gpu) const {
  GpuState state{node_.profile().gpus.at(gpu), gpu < pulse().size() ? pulse()[gpu] : GpuPulse{}};
  state.gpu.verdict = verdict_of(gpu);
  for (const LabGroup& group : node_.profile().lab) {
    if (!holds(group.gpus, state.gpu.uuid) && !holds(group.shared_gpus, state.gpu.uuid)) continue;
    state.lab_group = state.lab_group ? *state.lab_group + ", " + group.name : group.name;
  }
  return state;
}

std::vector<GpuState> ShownNode::gpus() const {
  std::vector<GpuState> states;
  for (std::size_t gpu = 0; gpu < node_.profile().gpus.size(); ++gpu) states.push_back(state_of(gpu));
  return states;
}

NodeDetail ShownNode::detail() const {
  const NodeProfile& profile = node_.profile();
  NodeDetail detail{.row = row(),
                    .agent_version = profile.version,
                    .joined_at = node_.member.joined_at,
                    .is_paused = profile.is_paused,
                    .dropped_records = profile.dropped_records,
                    .allows = profile.allows,
                    .gpus = gpus(),
                    .unchecked = profile.unchecked};
  for (const FleetIncident* incident : open_) detail.attention.push_back(attention_for(fleet_, *incident, now_));
  for (const auto& [id, silence] : fleet_.silences()) {
    const bool is_here = silence.node == node_.member.name ||
                         std::ranges::find(open_, silence.incident, &FleetIncident::id) != open_.end();
    if (is_here && static_cast<double>(silence.until) > now_) detail.silences.push_back(silence);
  }
  return detail;
}

NodeSamples ShownNode::samples() const {
  const std::vector<GpuProfile>& gpus = node_.profile().gpus;
  NodeSamples samples;
  for (const GpuProfile& gpu : gpus) samples.gpus.push_back({gpu.index, gpu.uuid});
  const auto add = [&](double at, const auto& sample_of_gpu) {
    samples.times.push_back(at);
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
      const PeerSample sample = sample_of_gpu(gpu);
      GpuSeries& series = samples.gpus[gpu];
      series.utilization.push_back(sample.utilization);
      series.sm_activity.push_back(sample.sm_activity);
      series.memory_mib.push_back(sample.memory_mib);
      series.power_w.push_back(sample.power_w);
      series.temperature_c.push_back(sample.temperature_c);
      series.sm_clock_mhz.push_back(sample.sm_clock_mhz);
      series.nvlink_bytes_per_s.push_back(sample.nvlink_bytes_per_s);
    }
  };
  const std::vector<double>& times = node_.trace.times();
  for (std::size_t position = 0; position < times.size(); ++position)
    add(times[position], [&](std::size_t gpu) { return node_.trace.sample(position, gpu); });
  // A full trace passes over most pulses, and the plot should still end at the latest.
  if (!pulse().empty() && (times.empty() || node_.heard_at > times.back()))
    add(*node_.heard_at, [&](std::size_t gpu) { return pulse()[gpu].readings; });
  return samples;
}

}  // namespace gpuward::fleet
