#include "kubernetes/fit/neighbours.h"

#include "base/lists.h"

namespace gpuward::k8s {
namespace {

using Kind = Obstacle::Kind;

const Pod* first_staying(const std::vector<const Pod*>& pods, Neighbours::Pods gone) {
  const auto found = std::ranges::find_if(pods, [&](const Pod* each) { return !holds(gone, each); });
  return found == pods.end() ? nullptr : *found;
}

// A pod that stays in the node's domain under that key.
const Pod* resident(const auto& residents, const Node& node, std::string_view key, Neighbours::Pods gone) {
  const auto value = value_of(node.labels, key);
  const auto found = value ? residents.find({key, *value}) : residents.end();
  return found == residents.end() ? nullptr : first_staying(found->second, gone);
}

void settle(auto& residents, const Pod& pod, const Node& node, std::string_view key) {
  if (const auto value = value_of(node.labels, key)) residents[{key, *value}].push_back(&pod);
}

bool counts_in(const Spread& spread, const Pod& pod, const Node& node) {
  const auto has_key = [&](const Spread& each) { return value_of(node.labels, each.topology_key).has_value(); };
  const auto bars = [&](const Taint& taint) { return taint.repels() && !pod.tolerates(taint); };
  return std::ranges::all_of(pod.spreads, has_key) && (!spread.honours_affinity || pod.accepts(node)) &&
         (!spread.honours_taints || std::ranges::none_of(node.taints, bars));
}

}  // namespace

Neighbours::Neighbours(const Occupancy& occupancy, const Pod& pod) : cluster_(&occupancy.cluster()), pod_(&pod) {
  for (const Node& node : cluster_->nodes) {
    for (const Pod* other : occupancy.on(node).repelling) note_repelling(*other, node);
    if (pod.affinity.empty() && pod.anti_affinity.empty()) continue;
    for (const Pod* other : occupancy.on(node).pods) note_terms(*other, node);
  }
  for (const Spread& spread : pod.spreads) tallies_.push_back(tally(spread, occupancy));
}

void Neighbours::note_repelling(const Pod& other, const Node& node) {
  for (const PodTerm& term : other.anti_affinity) {
    if (&other == pod_ || !matches(term, other, *pod_)) continue;
    settle(repelling_, other, node, term.topology_key);
    add_once(repelling_keys_, term.topology_key);
  }
}

void Neighbours::note_terms(const Pod& other, const Node& node) {
  if (&other == pod_) return;
  if (attracts(other)) {
    for (const PodTerm& term : pod_->affinity) settle(attracting_, other, node, term.topology_key);
  }
  for (const PodTerm& term : pod_->anti_affinity) {
    if (matches(term, *pod_, other)) settle(avoided_, other, node, term.topology_key);
  }
}

Neighbours::Tally Neighbours::tally(const Spread& spread, const Occupancy& occupancy) const {
  Tally tally;
  for (const Node& node : cluster_->nodes) {
    if (!counts_in(spread, *pod_, node)) continue;
    tally.by_domain[*value_of(node.labels, spread.topology_key)] += count_among(spread, occupancy.on(node).pods);
  }
  for (const auto& [domain, count] : tally.by_domain) tally.emptiest.emplace_back(count, domain);
  std::ranges::sort(tally.emptiest);
  tally.emptiest.resize(std::min<std::size_t>(2, tally.emptiest.size()));
  return tally;
}

bool Neighbours::matches(const PodTerm& term, const Pod& owner, const Pod& other) const {
  if (!term.pods || !selects(*term.pods, other.labels)) return false;
  if (holds(term.namespaces, other.name_space)) return true;
  if (!term.namespace_selector) return term.namespaces.empty() && other.name_space == owner.name_space;
  const auto known = cluster_->namespaces.find(other.name_space);
  if (known != cluster_->namespaces.end()) return selects(*term.namespace_selector, known->second);
  return selects(*term.namespace_selector, {{"kubernetes.io/metadata.name", other.name_space}});
}

// One pod must match all the terms.
bool Neighbours::attracts(const Pod& other) const {
  return std::ranges::all_of(pod_->affinity, [&](const PodTerm& term) { return matches(term, *pod_, other); });
}

std::int64_t Neighbours::count_among(const Spread& spread, Pods pods) const {
  if (!spread.pods || spread.pods->empty()) return 0;
  return std::ranges::count_if(pods, [&](const Pod* other) {
    return other != pod_ && !other->is_terminating && other->name_space == pod_->name_space &&
           selects(*spread.pods, other->labels);
  });
}

void Neighbours::add_obstacles(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const {
  check_spread(node, gone, coming, obstacles);
  check_affinity(node, gone, obstacles);
  check_anti_affinity(node, gone, coming, obstacles);
}

void Neighbours::check_spread(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const {
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    const Spread& spread = pod_->spreads[i];
    const Tally& tally = tallies_[i];
    const auto domain = value_of(node.labels, spread.topology_key);
    if (!domain) return obstacles.push_back({Kind::topology_label, spread.topology_key});
    const auto counted = tally.by_domain.find(*domain);
    if (counted == tally.by_domain.end()) continue;
    const std::int64_t here = counted->second - count_among(spread, gone) + count_among(spread, coming);
    std::int64_t fewest = std::ssize(tally.by_domain) < spread.min_domains ? 0 : here;
    for (const auto& [count, other] : tally.emptiest) fewest = other == *domain ? fewest : std::min(fewest, count);
    const std::int64_t skew = here + (spread.pods && selects(*spread.pods, pod_->labels) ? 1 : 0) - fewest;
    if (skew > spread.max_skew) return obstacles.push_back({Kind::spread, spread.topology_key, skew});
  }
}

void Neighbours::check_affinity(const Node& node, Pods gone, Obstacles& obstacles) const {
  const PodTerm* unmet = nullptr;
  for (const PodTerm& term : pod_->affinity) {
    if (!value_of(node.labels, term.topology_key))
      return obstacles.push_back({Kind::topology_label, term.topology_key});
    if (resident(attracting_, node, term.topology_key, gone) == nullptr) unmet = &term;
  }
  if (unmet == nullptr) return;
  // The first of a group that keeps together may go anywhere.
  const auto is_settled = [&](const auto& domain) { return first_staying(domain.second, gone) != nullptr; };
  if (attracts(*pod_) && std::ranges::none_of(attracting_, is_settled)) return;
  obstacles.push_back({Kind::pod_affinity, unmet->topology_key});
}

void Neighbours::check_anti_affinity(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const {
  for (const PodTerm& term : pod_->anti_affinity) {
    if (const Pod* other = resident(avoided_, node, term.topology_key, gone)) {
      return obstacles.push_back({.kind = Kind::anti_affinity, .subject = term.topology_key, .other = other});
    }
  }
  for (const std::string_view key : repelling_keys_) {
    if (const Pod* other = resident(repelling_, node, key, gone)) {
      return obstacles.push_back({.kind = Kind::repelled, .subject = key, .other = other});
    }
  }
  for (const Pod* other : coming) {
    for (const auto& [kind, owner, avoided] :
         {std::tuple(Kind::anti_affinity, pod_, other), {Kind::repelled, other, pod_}}) {
      for (const PodTerm& term : owner->anti_affinity) {
        if (!value_of(node.labels, term.topology_key) || !matches(term, *owner, *avoided)) continue;
        return obstacles.push_back({.kind = kind, .subject = term.topology_key, .other = other});
      }
    }
  }
}

}  // namespace gpuward::k8s
