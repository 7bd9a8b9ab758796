#include "kubernetes/lint/pools.h"

#include <algorithm>

namespace gpuward::k8s::setup {
namespace {

// Taints that tell of a node's state, or that it has GPUs at all.
constexpr auto kSystemTaints = std::to_array<std::string_view>({
    "node.kubernetes.io/",
    "node-role.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cilium.io/",
    "nvidia.com/",
    "gpuward.io/",
    "karpenter.sh/",
    "cloud.google.com/",
    "kubernetes.azure.com/",
    "ToBeDeletedByClusterAutoscaler",
    "CriticalAddonsOnly",
});

bool is_sites_own(const Taint& taint) {
  return taint.repels() &&
         std::ranges::none_of(kSystemTaints, [&](std::string_view prefix) { return taint.key.starts_with(prefix); });
}

std::optional<Label> label_like_taint(const Pool& pool) {
  const bool value_tells = !pool.taint.value.empty() && pool.taint.value != "true" && pool.taint.value != "gpu";
  std::optional<Label> found;
  for (const Node* node : pool.nodes) {
    for (const Label& label : node->labels) {
      if (label.key == pool.taint.key && (label.value == pool.taint.value || pool.taint.value.empty())) return label;
      if (!found && value_tells && label.value == pool.taint.value) found = label;
    }
  }
  return found;
}

// One that the pool's pods require, and that was never put on a node.
std::optional<Label> label_awaited(const Pool& pool, const Survey& survey) {
  for (const Workload& workload : survey.workloads) {
    if (!workload.asks_for_gpus() || !tolerates_by_name(*workload.pattern, pool.taint)) continue;
    for (const Label& label : required_labels(*workload.pattern)) {
      const auto has_it = [&](const Node& node) { return value_of(node.labels, label.key) == label.value; };
      const bool repeats_taint =
          label.value == pool.taint.value && (label.key == pool.taint.key || label.value != "true");
      if ((repeats_taint || (pool.taint.value.empty() && label.key == pool.taint.key)) &&
          std::ranges::none_of(survey.cluster.nodes, has_it))
        return label;
    }
  }
  return std::nullopt;
}

std::optional<Label> label_of_just(const Nodes& nodes, const Survey& survey) {
  for (const Label& label : nodes.front()->labels) {
    const auto has_it = [&](const Node* node) { return value_of(node->labels, label.key) == label.value; };
    if (label.key == "kubernetes.io/hostname" || label.key.ends_with(".timestamp") ||
        !std::ranges::all_of(nodes, has_it))
      continue;
    if (std::ranges::count_if(survey.gpu_nodes, has_it) == std::ssize(nodes)) return label;
  }
  return std::nullopt;
}

}  // namespace

bool has_taint(const Node& node, const Taint& taint) {
  return std::ranges::any_of(node.taints, [&](const Taint& each) {
    return each.key == taint.key && each.value == taint.value && each.repels();
  });
}

bool tolerates_by_name(const Pod& pod, const Taint& taint) {
  return std::ranges::any_of(pod.tolerations,
                             [&](const Toleration& each) { return !each.key.empty() && each.tolerates(taint); });
}

Labels required_labels(const Pod& pod) {
  Labels labels = pod.node_selector;
  if (!pod.node_affinity || pod.node_affinity->size() != 1) return labels;
  for (const Requirement& each : pod.node_affinity->front()) {
    if (each.op == Requirement::Operator::in && each.values.size() == 1 && !each.is_field)
      labels.push_back({each.key, each.values.front()});
  }
  return labels;
}

bool sounds_like_a_pool(std::string_view key) {
  return has_word(key, {"dedicated", "reserved", "pool", "nodepool", "workload", "purpose", "team", "tenant"});
}

std::vector<Pool> pools_of(const Survey& survey) {
  std::map<std::pair<std::string_view, std::string_view>, Pool> by_taint;
  for (const Node* node : survey.gpu_nodes) {
    for (const Taint& taint : node->taints) {
      if (!is_sites_own(taint)) continue;
      Nodes& nodes = by_taint.try_emplace({taint.key, taint.value}, Pool{taint}).first->second.nodes;
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    }
  }
  std::vector<Pool> pools;
  for (auto& [key, pool] : by_taint) {
    pool.label = label_like_taint(pool);
    if (!pool.label) pool.label = label_awaited(pool, survey);
    pool.label_is_its_own = pool.label.has_value();
    // A taint for repairs, say, is no pool.
    const auto is_member = [&taint = pool.taint](const Workload& each) {
      return each.asks_for_gpus() && tolerates_by_name(*each.pattern, taint);
    };
    if (!pool.label && !sounds_like_a_pool(pool.taint.key) && std::ranges::none_of(survey.workloads, is_member))
      continue;
    if (!pool.label) pool.label = label_of_just(pool.nodes, survey);
    pools.push_back(std::move(pool));
  }
  return pools;
}

}  // namespace gpuward::k8s::setup
