#include "fleet/hub_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/host_list.h"
#include "base/text.h"
#include "rules/advice.h"

namespace gpuward::fleet {
namespace {

bool is_stored(const FleetFinding& found, const FleetIncident& stored) {
  const auto shown = [](const Finding& each) {
    return std::tie(each.id, each.severity, each.action, each.uuid, each.summary, each.fix, each.evidence);
  };
  return found.node == stored.node && found.nodes == stored.nodes && shown(found.finding) == shown(stored.finding);
}

bool can_take_links_down(const Finding& finding) {
  return finding.severity == Severity::critical || finding.id == "nvlink-down" || finding.id == "nvlink-fault" ||
         finding.id.starts_with("fabric-");
}

}  // namespace

Finding hub_finding(FindingId id, Action action, std::string summary, std::vector<std::string> evidence) {
  // The step for `watch` says that the node can stay in service, which the hub cannot promise.
  Finding finding{.id = std::string(std::string_view(id)),
                  .severity = Severity::warning,
                  .action = action,
                  .summary = std::move(summary),
                  .fix = action == Action::watch ? std::string(find_kind(id)->advice) : fix_for(id, action, ""),
                  .clears_when = clears_when_for(id, action)};
  for (std::string& line : evidence) finding.evidence.push_back({"hub", std::move(line)});
  return finding;
}

FleetFinding finding_on(std::vector<std::string> nodes, std::string key, Finding finding) {
  FleetFinding found{.key = std::move(key), .finding = std::move(finding)};
  nodes.resize(std::min(nodes.size(), kMostListedNodes));
  if (nodes.size() == 1) {
    found.node = std::move(nodes.front());
  } else {
    found.nodes = std::move(nodes);
  }
  return found;
}

std::string names_text(std::span<const std::string> nodes) {
  constexpr std::size_t kLongest = 100;
  constexpr std::size_t kNamedOfMany = 4;
  std::string all = compress_host_list(nodes);
  if (all.size() <= kLongest || nodes.size() <= kNamedOfMany) return all;
  return fmt::format("{} and {} more", compress_host_list(nodes.first(kNamedOfMany)), nodes.size() - kNamedOfMany);
}

OpenIncidents open_incidents_in(const LiveFleet& fleet, std::string_view family) {
  OpenIncidents open;
  for (const auto& [id, incident] : fleet.incidents()) {
    if (incident.is_found_by_hub && !incident.cleared_at && incident.key.starts_with(family))
      open.emplace(incident.key, &incident);
  }
  return open;
}

FleetFinding as_found(const FleetIncident& incident) {
  return {.key = incident.key, .node = incident.node, .nodes = incident.nodes, .finding = incident.finding};
}

bool are_stored(std::span<const FleetFinding> findings, const OpenIncidents& open) {
  return findings.size() == open.size() && std::ranges::all_of(findings, [&](const FleetFinding& found) {
           const auto stored = open.find(found.key);
           return stored != open.end() && is_stored(found, *stored->second);
         });
}

std::vector<NodeFacts> facts_of(const LiveFleet& fleet, double now) {
  std::unordered_set<std::string_view> with_link_incident;
  for (const auto& [id, incident] : fleet.incidents()) {
    if (incident.node && !incident.is_found_by_hub && !incident.cleared_at && can_take_links_down(incident.finding))
      with_link_incident.insert(*incident.node);
  }
  std::vector<NodeFacts> facts;
  facts.reserve(fleet.nodes().size());
  for (const auto& [name, node] : fleet.nodes()) {
    if (node.member.standing != Standing::joined) continue;
    const auto held =
        std::ranges::find_if(node.pulse, [](const GpuPulse& gpu) { return gpu.job && gpu.is_process != true; });
    facts.push_back({.name = name,
                     .profile = node.member.profile,
                     .is_silent = fleet.is_silent(node, now),
                     .has_link_incident = with_link_incident.contains(name),
                     .job = held == node.pulse.end() ? Text() : held->job});
  }
  return facts;
}

bool is_member(const LiveFleet& fleet, std::string_view node) {
  const LiveNode* known = fleet.node(node);
  return known != nullptr && known->member.standing == Standing::joined;
}

}  // namespace gpuward::fleet
