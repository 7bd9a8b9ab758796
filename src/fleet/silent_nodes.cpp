#include "fleet/silent_nodes.h"

#include <fmt/core.h>

#include <unordered_set>

namespace gpuward::fleet {
namespace {

double last_heard(const LiveNode& node) {
  return node.heard_at.value_or(static_cast<double>(node.member.heard_at.value_or(node.member.joined_at)));
}

bool is_in_remedy(const LiveNode& node) {
  return node.profile().life_cycle && node.profile().life_cycle->phase == Phase::remedy;
}

bool has_fallen_silent(const LiveFleet& fleet, const LiveNode& node, double now, Seconds sound_for) {
  const Seconds patience = fleet.patience_with(node);
  const Seconds quiet_for(now - last_heard(node));
  if (sound_for <= patience || quiet_for <= patience) return false;
  return !is_in_remedy(node) || quiet_for > kRebootPatience;
}

}  // namespace

std::optional<std::vector<SilentNode>> silent_nodes_if_changed(const LiveFleet& fleet, double now, Seconds sound_for) {
  std::unordered_set<std::string_view> open;
  for (const auto& [id, incident] : fleet.incidents()) {
    if (incident.is_found_by_hub && incident.node && !incident.cleared_at && incident.key.starts_with(kSilentFamily))
      open.insert(*incident.node);
  }
  std::vector<SilentNode> silent;
  bool has_new = false;
  for (const auto& [name, node] : fleet.nodes()) {
    if (node.member.standing != Standing::joined || (node.heard_at && !fleet.is_silent(node, now))) continue;
    // Only word from the node ends a silence that is known.
    const bool is_open = open.contains(name);
    if (!is_open && !has_fallen_silent(fleet, node, now, sound_for)) continue;
    has_new = has_new || !is_open;
    silent.push_back({name, last_heard(node), is_in_remedy(node)});
  }
  if (!has_new && silent.size() == open.size()) return std::nullopt;
  return silent;
}

FleetFinding finding_of(const SilentNode& node) {
  const std::string heard = format_utc(static_cast<std::int64_t>(node.heard_at), "%F %R");
  return finding_on({node.name}, fmt::format("{}{}", kSilentFamily, node.name),
                    hub_finding("node-silent", Action::watch,
                                node.was_in_remedy ? "The node has not reported since gpuward began a remedy on it"
                                                   : "The node has stopped reporting",
                                {fmt::format("last heard at about {} UTC", heard)}));
}

}  // namespace gpuward::fleet
