#include "fleet/peer_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "model/memory.h"

namespace gpuward::fleet {
namespace {

using Outliers = std::vector<const PeerOutlier*>;

constexpr auto kSlowdowns = std::to_array<std::string_view>({"thermal-slowdown", "power-brake", "hardware-slowdown"});
constexpr auto kLinkTroubles = std::to_array<std::string_view>(
    {"nvlink-down", "nvlink-errors", "nvlink-fault", "pcie-link-narrow", "pcie-replays", "pcie-errors"});

const GpuProfile* gpu_with(const LiveNode& node, const Text& uuid) {
  const auto& gpus = node.profile().gpus;
  const auto found = std::ranges::find(gpus, uuid, &GpuProfile::uuid);
  return found == gpus.end() ? nullptr : &*found;
}

// Whether the node has told of it already. One incident can stand for several GPUs, and names only the first.
bool is_told_by_node(const Finding& peer, const LiveNode& node, const LiveFleet& fleet) {
  const GpuProfile* gpu = peer.uuid ? gpu_with(node, peer.uuid) : nullptr;
  const bool is_marked = gpu != nullptr && (gpu->verdict == Verdict::warn || gpu->verdict == Verdict::drain);
  return std::ranges::any_of(fleet.open_incidents_of(node.member.name), [&](const FleetIncident* incident) {
    const Finding& own = incident->finding;
    if (incident->is_found_by_hub) return false;
    const bool is_on_it = peer.uuid && own.uuid == peer.uuid;
    const bool is_related = peer.id == "peer-link" ? holds(kLinkTroubles, own.id) : holds(kSlowdowns, own.id);
    return is_related ? is_on_it || is_marked || !peer.uuid || !own.uuid
                      : is_on_it && own.severity == Severity::critical;
  });
}

std::map<std::string, Outliers> outliers_by_key(const FleetPeers& peers, const LiveFleet& fleet) {
  std::map<std::string, Outliers> by_key;
  for (const PeerOutlier& outlier : peers.outliers) {
    if (is_member(fleet, outlier.node) && !is_told_by_node(outlier.finding, *fleet.node(outlier.node), fleet))
      by_key[fmt::format("{}{}/{}", kPeerFamily, outlier.node, outlier.finding.id)].push_back(&outlier);
  }
  return by_key;
}

FleetFinding finding_of(const std::string& key, const Outliers& outliers) {
  Finding finding = detached(outliers.front()->finding);
  for (const PeerOutlier* other : std::span(outliers).subspan(1))
    finding.evidence.push_back({"hub", other->finding.summary});
  return finding_on({outliers.front()->node}, key, std::move(finding));
}

// The figures differ in every pass, and are not worth a write.
bool still_tells_of(const Finding& stored, const Outliers& outliers) {
  return std::ranges::any_of(outliers, [&](const PeerOutlier* outlier) {
    return outlier->finding.uuid == stored.uuid && outlier->finding.action == stored.action;
  });
}

bool is_moot(const FleetIncident& incident, const LiveFleet& fleet) {
  if (!incident.node || !is_member(fleet, *incident.node)) return true;
  const LiveNode& node = *fleet.node(*incident.node);
  const bool has_left =
      incident.finding.uuid && !node.profile().gpus.empty() && gpu_with(node, incident.finding.uuid) == nullptr;
  return has_left || is_told_by_node(incident.finding, node, fleet);
}

bool is_alike_now(const FleetIncident& incident, const PeerOutcome& pass, const LiveNode& node) {
  if (incident.finding.uuid) return pass.is_alike(*incident.node, incident.finding.uuid);
  const auto& gpus = node.profile().gpus;
  return 2 * std::ranges::count_if(gpus,
                                   [&](const GpuProfile& gpu) { return pass.is_alike(*incident.node, gpu.uuid); }) >=
         std::ssize(gpus);
}

}  // namespace

std::vector<FleetFinding> PeerWatch::after(const PeerOutcome& pass, const LiveFleet& fleet, double now) {
  const OpenIncidents open = open_incidents_in(fleet, kPeerFamily);
  std::vector<FleetFinding> findings;
  std::set<std::string> named;
  for (const auto& [key, outliers] : outliers_by_key(pass.peers, fleet)) {
    named.insert(key);
    const auto stored = open.find(key);
    if (stored != open.end() && still_tells_of(stored->second->finding, outliers)) {
      findings.push_back(as_found(*stored->second));
    } else if (stored != open.end() || named_before_.contains(key)) {
      findings.push_back(finding_of(key, outliers));
    }
  }
  std::erase_if(respites_,
                [&](const auto& entry) { return named.contains(entry.first) || !open.contains(entry.first); });
  // A GPU that is idle, or has too few samples or peers, has not been shown to have recovered.
  for (const auto& [key, incident] : open) {
    if (named.contains(incident->key) || is_moot(*incident, fleet)) continue;
    Respite& respite = respites_.try_emplace(incident->key, Respite{now}).first->second;
    if (is_alike_now(*incident, pass, *fleet.node(*incident->node))) ++respite.passes_alike;
    if (respite.passes_alike < kPassesToClear && Seconds(now - respite.since) < kLongestUnjudged)
      findings.push_back(as_found(*incident));
  }
  named_before_ = std::move(named);
  return findings;
}

}  // namespace gpuward::fleet
