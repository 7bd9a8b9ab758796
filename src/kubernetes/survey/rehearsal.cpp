#include "kubernetes/survey/rehearsal.h"

#include <algorithm>

namespace gpuward::k8s::setup {

Occupancy::Load& Rehearsal::load_to_change(const Node& node) {
  originals_.try_emplace(&node, occupancy_.on(node));
  return occupancy_.on(node);
}

bool Rehearsal::is_usable(const Node& node, const Pod& pod) const {
  const auto& volumes = survey_.site.volume_reach;
  return &node != lost_ && node.is_ready() && std::ranges::all_of(pod.volume_claims, [&](std::string_view claim) {
    const auto volume = volumes.find({std::string(pod.name_space), std::string(claim)});
    return volume == volumes.end() || volume->second.accepts(node);
  });
}

Preemption Rehearsal::place(Pod pod) {
  const Cluster& cluster = survey_.cluster;
  Pod& placed = placed_.emplace_back(std::move(pod));
  placed.node = {};
  const Fit fit(occupancy_, placed);
  const bool has_neighbours = !placed.affinity.empty() || !placed.anti_affinity.empty() || !placed.spreads.empty();
  effort_ += cluster.nodes.size() + (has_neighbours ? cluster.pods.size() : 0);
  const auto [resource, wanted] = gpu_request(placed);
  Preemption outcome;
  std::int64_t least_free = 0;
  for (const Node* node : survey_.gpu_nodes) {
    const std::int64_t free = occupancy_.free(*node, resource);
    if (free < wanted || (outcome.node != nullptr && free >= least_free) || !is_usable(*node, placed) ||
        !fit.fits(*node))
      continue;
    outcome.node = node;
    least_free = free;
  }
  const PriorityClass* its_class = cluster.class_of(placed);
  if (outcome.node == nullptr && !placed.never_preempts && (its_class == nullptr || !its_class->never_preempts)) {
    effort_ += kLooksToPreempt * cluster.pods.size();
    outcome = fit.preemption(cluster.priority_of(placed), [&](const Node& node) { return is_usable(node, placed); })
                  .value_or(outcome);
  }
  if (outcome.node == nullptr) return outcome;
  Occupancy::Load& load = load_to_change(*outcome.node);
  for (const Pod* victim : outcome.victims) load.remove(*victim);
  placed.node = outcome.node->name;
  load.add(placed);
  return outcome;
}

void Rehearsal::take_off(const Pod& pod) {
  if (const Node* node = survey_.cluster.node(pod.node)) load_to_change(*node).remove(pod);
}

void Rehearsal::lose(const Node& node) {
  lost_ = &node;
  load_to_change(node) = {};
}

void Rehearsal::reset() {
  for (auto& [node, load] : originals_) occupancy_.on(*node) = std::move(load);
  originals_.clear();
  placed_.clear();
  lost_ = nullptr;
}

}  // namespace gpuward::k8s::setup
