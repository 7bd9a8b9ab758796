#include "slurm/why/node_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_set>

#include "base/host_list.h"
#include "base/text.h"

namespace gpuward::why_job {
namespace {

using Names = std::vector<std::string>;
using NameSet = std::unordered_set<std::string>;
using NamedReservation = std::pair<const std::string, Reservation>;

constexpr std::size_t kMostReservedNames = 1'000'000;

std::optional<Names> names_in(const Inquiry& inquiry, std::string_view list) {
  auto names = expand_host_list(list);
  if (names) return std::move(*names);
  inquiry.unchecked.push_back({"nodes", names.error().message});
  return std::nullopt;
}

NameSet set_of(const std::optional<Names>& names) {
  return names ? NameSet(names->begin(), names->end()) : NameSet{};
}

// A job may not start on a node if its time limit would reach into a reservation of it.
bool is_in_the_way(const Inquiry& inquiry, const NamedReservation& entry) {
  const auto& [name, reservation] = entry;
  if (list_holds(inquiry.job.reservation, name) || !reservation.whole_nodes ||
      list_holds(reservation.flags, "MAGNETIC"))
    return false;
  if (!inquiry.now) return reservation.state == "ACTIVE";
  const std::int64_t start = std::max(*inquiry.now, inquiry.job.eligible.value_or(0));
  const std::int64_t minutes = inquiry.job.least_minutes().value_or(inquiry.job.origin.is_row ? 0 : kHuge);
  return reservation.end > start && reservation.start && *reservation.start <= start + times(minutes, 60);
}

std::unordered_map<std::string, const NamedReservation*> reserved_nodes(const Inquiry& inquiry) {
  std::unordered_map<std::string, const NamedReservation*> reserved;
  std::size_t names = 0;
  for (const NamedReservation& entry : inquiry.cluster.reservations) {
    if (!is_in_the_way(inquiry, entry)) continue;
    if (names > kMostReservedNames) {
      inquiry.unchecked.push_back(
          {"reservations", fmt::format("those from {} on; they name too many nodes", entry.first)});
      break;
    }
    auto held = expand_host_list(entry.second.nodes);
    names += held ? held->size() : kMostHosts;
    for (std::string& name : std::move(held).value_or(Names{})) {
      const NamedReservation*& first = reserved[std::move(name)];
      if (first == nullptr || entry.second.start < first->second.start) first = &entry;
    }
  }
  return reserved;
}

// Without the partition's record: the nodes that say they are in it, or do not say, and those that the job names.
Names guess_members(const Inquiry& inquiry, const Place& place) {
  const Job& job = inquiry.job;
  Names members;
  for (const Node& node : inquiry.cluster.nodes) {
    if (list_holds(node.partitions, place.name) || place.name.empty() ||
        (node.partitions.empty() && node.origin.is_row))
      members.push_back(node.name);
  }
  for (std::string& name : names_in(inquiry, job.planned_nodes + ',' + job.required_nodes).value_or(Names{}))
    members.push_back(std::move(name));
  return members;
}

// The nodes to which the job's own reservation confines it.
std::optional<Names> reservation_members(const Inquiry& inquiry) {
  const Reservation* own = find_in(inquiry.cluster.reservations, inquiry.job.reservation);
  if (own == nullptr || own->nodes.empty() || list_holds(own->flags, "FLEX") || list_holds(own->flags, "ANY_NODES"))
    return std::nullopt;
  return names_in(inquiry, own->nodes);
}

}  // namespace

NodeSurvey::NodeSurvey(const Inquiry& inquiry, const Place& place) : job(inquiry.job), request(inquiry.job) {
  const Cluster& cluster = inquiry.cluster;
  std::optional<Names> members;
  if (place.partition != nullptr && place.partition->nodes) members = names_in(inquiry, *place.partition->nodes);
  const std::optional<Names> confined = reservation_members(inquiry);
  is_complete = members || confined;
  if (!members) members = confined ? *confined : guess_members(inquiry, place);

  const Names named = names_in(inquiry, job.required_nodes).value_or(Names{});
  // From 23.02 on, a job may name more nodes than it needs, and gets some of them.
  const bool names_a_choice = job.min_nodes && std::ssize(named) > *job.min_nodes;
  is_pinned = std::ssize(named) >= request.nodes;
  is_complete = is_complete || is_pinned;
  const NameSet required = set_of(named);
  const NameSet excluded = set_of(names_in(inquiry, job.excluded_nodes));
  const NameSet allowed = set_of(confined);
  const auto reserved = job.reservation.empty() ? reserved_nodes(inquiry) : decltype(reserved_nodes(inquiry)){};

  NameSet taken;
  for (const std::string& name : *members) {
    const bool is_named = required.contains(name);
    if (excluded.contains(name) || (confined && !allowed.contains(name)) || (is_pinned && !is_named) ||
        !taken.insert(name).second)
      continue;
    const Node* node = cluster.node(name);
    if (node == nullptr) {
      unseen.push_back(name);
      continue;
    }
    const auto reservation = reserved.find(name);
    const bool is_flagged = node->is("MAINTENANCE") || node->is("MAINT") || node->is("RESERVED");
    Candidate& candidate = candidates.emplace_back(Candidate{.node = node, .is_required = is_named && !names_a_choice});
    if (reservation != reserved.end()) candidate.reservation = reservation->second;
    candidate.is_reserved =
        candidate.reservation != nullptr || (is_flagged && !cluster.reservations_seen && job.reservation.empty());
    judge_node(job, request, place.partition, candidate);
    gres_use_unknown = gres_use_unknown ||
                       (candidate.fit == Fit::free && !request.gres.empty() && !node->gres_used && !node->is("IDLE"));
  }
  for (const std::string& name : named) {
    if (!taken.contains(name) && !names_a_choice) barred.push_back(name);
  }
}

bool NodeSurvey::suffices(Fit least, std::string* lack) const {
  std::vector<const Node*> usable;
  for (const Candidate& candidate : candidates) {
    if (candidate.fit >= least) usable.push_back(candidate.node);
    if (candidate.fit < least && candidate.is_required) return false;
  }
  if (std::ssize(usable) + std::ssize(unseen) < request.nodes) return false;
  if (!unseen.empty() || (is_pinned && !job.max_nodes)) return true;

  const bool only_free = least == Fit::free;
  const auto holds_in_all = [&](const Amount& wanted, const std::function<Number(const Node&)>& has) {
    std::vector<std::int64_t> counts;
    counts.reserve(usable.size());
    for (const Node* node : usable) counts.push_back(has(*node).value_or(kHuge));
    std::ranges::sort(counts, std::greater{});
    counts.resize(std::min<std::size_t>(counts.size(), job.max_nodes.value_or(kHuge)));
    const std::int64_t sum = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
    if (sum < wanted.count && lack != nullptr)
      *lack = fmt::format("it needs {} in all, and the best {} {}", amount_text(wanted),
                          counts.size() == 1 ? "node has" : counted(std::ssize(counts), "node") + " have", sum);
    return sum >= wanted.count;
  };
  const auto cpus_of = [&](const Node& node) {
    return node.cpus ? Number(*node.cpus - (only_free ? node.cpus_used.value_or(0) : 0)) : std::nullopt;
  };
  return holds_in_all({"CPUs", "", request.cpus}, cpus_of) &&
         std::ranges::all_of(request.gres, [&](const Amount& wanted) {
           return holds_in_all(wanted, [&](const Node& node) -> Number {
             if (!node.gres) return std::nullopt;
             return count_of(*node.gres, wanted.name, wanted.type) -
                    (only_free && node.gres_used ? count_of(*node.gres_used, wanted.name, wanted.type) : 0);
           });
         });
}

std::vector<const Candidate*> NodeSurvey::stopped_at(Fit fit) const {
  const bool some_required =
      std::ranges::any_of(candidates, [&](const Candidate& c) { return c.fit == fit && c.is_required; });
  std::vector<const Candidate*> stopped;
  for (const Candidate& candidate : candidates) {
    if (candidate.fit == fit && (candidate.is_required || !some_required)) stopped.push_back(&candidate);
  }
  return stopped;
}

}  // namespace gpuward::why_job
