#include "kubernetes/why/survey.h"

#include <bitset>
#include <map>

#include "base/lists.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

using Kind = Obstacle::Kind;

Barrier judge_cordon(const Node& node, const Obstacle& obstacle) {
  const auto reason = value_of(node.annotations, kCordonReason);
  return {obstacle, PodCause::cordoned, reason ? fmt::format("cordoned by gpuward: {}", *reason) : "cordoned"};
}

Barrier judge_taint(const Node& node, const Obstacle& obstacle) {
  const std::string_view key = obstacle.taint->key;
  if (key == "node.kubernetes.io/unschedulable") return judge_cordon(node, obstacle);
  if (key == "node.kubernetes.io/not-ready") return {obstacle, PodCause::node_not_ready, "not ready"};
  if (key == "node.kubernetes.io/unreachable") return {obstacle, PodCause::node_not_ready, "unreachable"};
  const bool is_control_plane =
      key == "node-role.kubernetes.io/control-plane" || key == "node-role.kubernetes.io/master";
  return {obstacle, PodCause::taint, "taint " + obstacle.taint->describe(), is_control_plane && !node.has_gpus()};
}

Barrier judge_use(const Node& node, const Obstacle& obstacle) {
  const std::string_view resource = obstacle.subject;
  const std::int64_t in_all = node.allocatable.of(resource);
  if (resource == kPodSlots) return {obstacle, PodCause::pod_limit, fmt::format("at its limit of {} pods", in_all)};
  if (means_a_gpu(resource)) {
    return {obstacle, PodCause::gpus_in_use, fmt::format("{} of {} {} free", obstacle.amount, in_all, resource)};
  }
  return {obstacle, resource == kCpu || resource == kMemory ? PodCause::cpu_memory : PodCause::resources_in_use,
          fmt::format("too little {} free", resource)};
}

class Surveyor {
 public:
  Surveyor(const Cluster& cluster, const Pod& pod) : pod_(pod) {
    for (const Node& node : cluster.nodes) {
      is_discovery_down_ =
          is_discovery_down_ && node.allocatable.gpus() == 0 && !value_of(node.labels, "nvidia.com/gpu.product");
      if (!pod.accepts(node)) continue;
      for (const Amount& wanted : pod.requests.list) {
        if (node.allocatable.of(wanted.resource) > 0) add_once(offered_, wanted.resource);
      }
    }
  }

  [[nodiscard]] Ruling rule_on(const Node& node, const Obstacles& obstacles) const {
    Ruling ruling{&node};
    for (const Obstacle& obstacle : obstacles) {
      Barrier barrier = judge(node, obstacle);
      if (barrier.cause == PodCause::no_gpus) return {&node, {barrier}};
      if (std::ranges::find(ruling.barriers, barrier.text, &Barrier::text) != ruling.barriers.end()) continue;
      ruling.barriers.push_back(std::move(barrier));
    }
    if (has_lost_its_labels(ruling)) {
      std::erase_if(ruling.barriers, [](const Barrier& each) { return each.cause == PodCause::affinity; });
    }
    // A node that is down offers no GPUs for that very reason.
    if (std::ranges::find(ruling.barriers, PodCause::node_not_ready, &Barrier::cause) != ruling.barriers.end()) {
      std::erase_if(ruling.barriers, [](const Barrier& each) { return each.cause == PodCause::gpu_not_advertised; });
    }
    std::ranges::stable_sort(ruling.barriers, std::greater(), &Barrier::distance);
    return ruling;
  }

 private:
  // GPU Feature Discovery needs the driver as the device plugin does, so its labels go when the GPUs go.
  [[nodiscard]] bool has_lost_its_labels(const Ruling& ruling) const {
    const auto offers_none = [](const Barrier& each) {
      return each.cause == PodCause::gpu_not_advertised && each.obstacle.amount == 0;
    };
    if (!is_discovery_down_ || std::ranges::none_of(ruling.barriers, offers_none)) return false;
    const auto unmet = unmet_by(pod_, *ruling.node);
    return !unmet.empty() && std::ranges::all_of(unmet, [&](const Unmet& each) {
      return each.requirement.key.starts_with("nvidia.com/") && !value_of(ruling.node->labels, each.requirement.key);
    });
  }

  [[nodiscard]] Barrier judge(const Node& node, const Obstacle& obstacle) const {
    const std::string_view subject = obstacle.subject;
    switch (obstacle.kind) {
      case Kind::cordon:
        return judge_cordon(node, obstacle);
      case Kind::taint:
        return judge_taint(node, obstacle);
      case Kind::node_affinity:
        return {obstacle, PodCause::affinity, "does not match " + unmet_text(pod_, node)};
      case Kind::capacity:
        return judge_shortfall(pod_, node, obstacle, holds(offered_, subject));
      case Kind::in_use:
        return judge_use(node, obstacle);
      case Kind::host_port:
        return {obstacle, PodCause::host_port, fmt::format("port {}/{} is taken", obstacle.amount, subject)};
      case Kind::topology_label:
        return {obstacle, is_spread_by(subject) ? PodCause::topology_spread : PodCause::pod_affinity,
                fmt::format("no label {}", subject)};
      case Kind::spread:
        return {obstacle, PodCause::topology_spread, fmt::format("a skew of {} by {}", obstacle.amount, subject)};
      case Kind::pod_affinity:
        return {obstacle, PodCause::pod_affinity, fmt::format("no pod to join, by {}", subject)};
      case Kind::anti_affinity:
        return {obstacle, PodCause::pod_anti_affinity, fmt::format("near a pod that it avoids, by {}", subject)};
      case Kind::repelled:
        break;
    }
    return {obstacle, PodCause::pod_anti_affinity, fmt::format("near a pod that avoids it, by {}", subject)};
  }

  [[nodiscard]] bool is_spread_by(std::string_view key) const {
    return std::ranges::find(pod_.spreads, key, &Spread::topology_key) != pod_.spreads.end();
  }

  const Pod& pod_;
  std::vector<std::string_view> offered_;  // by some node that the pod selects
  bool is_discovery_down_ = true;          // no node has its labels, or offers GPUs
};

// Among nodes that suit the pod, how many things must change. All that other pods cause counts as one.
std::size_t changes_needed(const Ruling& ruling) {
  if (ruling.barriers.empty()) return 0;
  if (ruling.barriers.front().distance() > std::pair(false, PodCause::taint)) return SIZE_MAX;
  std::bitset<names_of(PodCause{}).size()> causes;
  for (const Barrier& barrier : ruling.barriers)
    causes.set(static_cast<std::size_t>(std::max(barrier.cause, PodCause::gpus_in_use)));
  return causes.count();
}

bool is_nearer(const Ruling& one, const Ruling& other) {
  const auto nearness = [](const Barrier& barrier) {
    return std::pair(barrier.distance(), barrier.cause == PodCause::gpus_in_use ? -barrier.obstacle.amount : 0);
  };
  if (one.barriers.empty() && other.barriers.empty()) return one.node->is_ready() && !other.node->is_ready();
  if (changes_needed(one) != changes_needed(other)) return changes_needed(one) < changes_needed(other);
  return std::ranges::lexicographical_compare(one.barriers, other.barriers, {}, nearness, nearness);
}

}  // namespace

std::vector<Ruling> survey(const Occupancy& occupancy, const Fit& fit, const Pod& pod) {
  const Surveyor surveyor(occupancy.cluster(), pod);
  std::vector<Ruling> rulings;
  for (const Node& node : occupancy.cluster().nodes) rulings.push_back(surveyor.rule_on(node, fit.obstacles(node)));
  std::ranges::stable_sort(rulings, is_nearer);
  return rulings;
}

std::vector<NodeGroup> group_nodes(const std::vector<Ruling>& rulings) {
  std::vector<NodeGroup> groups;
  std::map<std::vector<std::string>, std::size_t> places;
  for (const auto& [node, barriers] : rulings) {
    std::vector<std::string> reasons;
    for (const Barrier& barrier : barriers) reasons.push_back(barrier.text);
    const auto [place, is_new] = places.emplace(reasons, groups.size());
    if (is_new) {
      const std::vector<Barrier>& nearest = rulings.front().barriers;
      const bool is_remote = !barriers.empty() && barriers.front().is_remote;
      const bool is_all_there_is =
          is_remote && !nearest.empty() && barriers.front().distance() == nearest.front().distance();
      groups.push_back({.cause = barriers.empty() ? PodCause::fits : barriers.front().cause,
                        .reasons = std::move(reasons),
                        .could_never_run_it = is_remote && !is_all_there_is});
    }
    groups[place->second].names.emplace_back(node->name);
  }
  for (NodeGroup& group : groups) std::ranges::sort(group.names);
  return groups;
}

}  // namespace gpuward::k8s
