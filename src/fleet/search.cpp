#include "fleet/search.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "fleet/shown_node.h"

namespace gpuward::fleet {
namespace {

using Kind = SearchHit::Kind;
constexpr std::size_t kMostOfAKind = 8;

std::vector<SearchHit> find_nodes(const LiveFleet& fleet, const Needle& needle, double now) {
  std::vector<SearchHit> hits;
  for (const auto& [name, node] : fleet.nodes()) {
    const bool is_exact = needle.is(name);
    if (!is_exact && (hits.size() >= kMostOfAKind || !needle.is_in(name))) continue;
    const NodeRow row = ShownNode(fleet, node, now).row();
    hits.insert(is_exact ? hits.begin() : hits.end(),
                {Kind::node, name, name,
                 fmt::format("{}, {}", name_of(row.verdict), row.headline.value_or(counted(row.gpus, "GPU")))});
  }
  return hits;
}

std::vector<SearchHit> find_gpus(const LiveFleet& fleet, const Needle& needle) {
  constexpr std::size_t kShortest = 5;  // less is in every UUID, or in many
  std::vector<SearchHit> hits;
  if (needle.size() < kShortest) return hits;
  for (const auto& [name, node] : fleet.nodes()) {
    for (const GpuProfile& gpu : node.profile().gpus) {
      if (!gpu.uuid || !(needle.is_in(gpu.uuid) || needle.is_in(gpu.serial))) continue;
      const std::string number = gpu.index ? fmt::format(" {}", *gpu.index) : "";
      hits.push_back({Kind::gpu, *gpu.uuid, fmt::format("{} GPU{}", name, number),
                      *gpu.uuid + (gpu.serial ? ", serial " + *gpu.serial : "")});
      if (hits.size() == kMostOfAKind) return hits;
    }
  }
  return hits;
}

std::vector<SearchHit> find_incidents(const LiveFleet& fleet, const Needle& needle) {
  std::vector<SearchHit> hits;
  for (auto entry = fleet.incidents().rbegin(); entry != fleet.incidents().rend(); ++entry) {
    const FleetIncident& incident = entry->second;
    const Finding& finding = incident.finding;
    if (incident.cleared_at) continue;
    if (needle.is_in(finding.summary) || needle.is_in(finding.id) || needle.is_in(finding.code)) {
      hits.push_back({Kind::incident, std::to_string(incident.id), finding.summary,
                      fmt::format("{}, on {}", name_of(finding.severity), incident.node.value_or("many nodes"))});
    }
    if (hits.size() == kMostOfAKind) break;
  }
  return hits;
}

}  // namespace

bool Needle::is_in(const std::string& text) const {
  const auto is_same = [](char theirs, char lower) {
    return theirs == lower || (theirs >= 'A' && theirs <= 'Z' && theirs - 'A' + 'a' == lower);
  };
  return text_.empty() || std::search(text.begin(), text.end(), text_.begin(), text_.end(), is_same) != text.end();
}

SearchHits search_fleet(const LiveFleet& fleet, const Needle& needle, double now) {
  SearchHits found{find_nodes(fleet, needle, now)};
  append(found.hits, find_gpus(fleet, needle));
  append(found.hits, find_incidents(fleet, needle));
  return found;
}

void add_job_hits(const std::vector<FleetJobRow>& jobs, const Needle& needle, SearchHits& found) {
  std::vector<std::string> users;
  for (const FleetJobRow& row : jobs) {
    if (needle.is_in(row.job.workload.user)) add_once(users, *row.job.workload.user);
  }
  for (const std::string& user : users) found.hits.push_back({Kind::user, user, user, "their jobs"});
  for (const FleetJobRow& row : jobs) {
    const Workload& who = row.job.workload;
    found.hits.push_back({Kind::job, std::to_string(row.number), who.short_id() + (who.name ? ' ' + *who.name : ""),
                          fmt::format("{}on {}", who.user ? *who.user + ", " : "", row.nodes)});
  }
}

}  // namespace gpuward::fleet
