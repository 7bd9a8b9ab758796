// A dedicated pool has four parts: the nodes' taint and label, and the pods' toleration and affinity.

#include "kubernetes/lint/checks.h"
#include "kubernetes/lint/pools.h"

namespace gpuward::k8s::setup {
namespace {

constexpr FindingId kId = "k8s-pool-incomplete";

Nodes those_that(const Nodes& nodes, const auto& holds_for) {
  Nodes found;
  std::ranges::copy_if(nodes, std::back_inserter(found), holds_for);
  return found;
}

bool has_label(const Node& node, const Label& label) {
  return value_of(node.labels, label.key) == label.value;
}

void check_nodes(const Survey& survey, const Pool& pool, LintLog& log) {
  const Label label = pool.label.value_or(Label{pool.taint.key, pool.taint.value});
  const Nodes unlabelled = those_that(pool.nodes, [&](const Node* node) { return !has_label(*node, label); });
  // Where every GPU node is in it, the request for a GPU chooses them.
  if (!unlabelled.empty() && (pool.label || pool.nodes.size() < survey.gpu_nodes.size())) {
    log.add({Severity::warning, kId, names_of(unlabelled),
             fmt::format("Nodes with the taint {} lack the label {}={}, so the pool's pods cannot be sent to them",
                         pool.taint.describe(), label.key, label.value),
             as_fix(label_nodes(unlabelled, label.key, label.value, "Label them."))});
  }
  const Nodes untainted = those_that(
      survey.gpu_nodes, [&](const Node* node) { return has_label(*node, label) && !has_taint(*node, pool.taint); });
  if (pool.label_is_its_own && !untainted.empty()) {
    log.add({Severity::warning, kId, names_of(untainted),
             fmt::format("Nodes with the label {}={} lack the pool's taint {}, so any pod can take their GPUs",
                         label.key, label.value, pool.taint.describe()),
             as_fix(taint_nodes(untainted, pool.taint, "Taint them."))});
  }
}

void check_toleration(const Survey& survey, const Workload& workload, const Pool& pool, LintLog& log) {
  const Pod& pod = *workload.pattern;
  const auto is_accepted = [&](const Node* node) { return pod.accepts(*node); };
  const auto is_way_out = [&](const Node* node) { return !has_taint(*node, pool.taint) && is_accepted(node); };
  // Kueue adds tolerations when it lifts its gate.
  if (!pod.gates.empty() || std::ranges::any_of(survey.gpu_nodes, is_way_out) ||
      std::ranges::none_of(pool.nodes, is_accepted))
    return;
  log.add({workload.waiting().empty() ? Severity::warning : Severity::critical,
           kId,
           {workload.title()},
           fmt::format("{} can use only nodes with the taint {} and lacks the toleration, so its new pods have no node",
                       workload.title(), pool.taint.describe()),
           as_fix(change_pods(workload, {.tolerate = pool.taint}, "Add the toleration."))});
}

void check_affinity(const Survey& survey, const Workload& workload, const Pool& pool, const std::vector<Pool>& pools,
                    LintLog& log) {
  const Pod& pod = *workload.pattern;
  const Nodes open = survey.open_to(pod);
  const Nodes outside = those_that(open, [&](const Node* node) {
    return std::ranges::none_of(pools, [&](const Pool& each) { return has_taint(*node, each.taint); });
  });
  const auto is_inside = [&](const Node* node) { return has_taint(*node, pool.taint); };
  if (outside.empty() || std::ranges::none_of(open, is_inside)) return;
  const Label label = pool.label.value_or(Label{pool.taint.key, pool.taint.value});
  // One that prefers the pool is meant to spill over.
  log.add({pod.preferred_nodes.empty() ? Severity::warning : Severity::info,
           kId,
           {workload.title()},
           fmt::format("{} tolerates {} but has no required affinity for the pool, so it can also land on {}",
                       workload.title(), pool.taint.describe(), some_of(names_of(outside), 3)),
           as_fix(change_pods(workload, {.require = label}, "Keep it in the pool."))});
}

void check_daemons(const Survey& survey, const Pool& pool, LintLog& log) {
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::daemon || workload.pattern->tolerates(pool.taint)) continue;
    const auto component = component_of(*workload.pattern);
    if (!component || component == Component::node_features) continue;
    const Nodes served =
        those_that(pool.nodes, [&](const Node* node) { return survey.chain.pod_on(*node, *component) != nullptr; });
    if (served.empty()) continue;
    return log.add(
        {Severity::warning, kId, names_of(served),
         fmt::format("The {} does not tolerate the taint {}: once its pod there ends, the node loses its GPUs",
                     name_of(*component), pool.taint.describe()),
         as_fix(survey.may_have_operator() ? tolerate_in_operator(survey, pool.taint)
                                           : change_pods(workload, {.tolerate = pool.taint}, "Add the toleration."))});
  }
}

// Pools of which no node is tainted, by label, with the taint that each should have.
std::map<std::pair<std::string_view, std::string_view>, Taint> untainted_pools(const Survey& survey) {
  std::map<std::pair<std::string_view, std::string_view>, Taint> found;
  for (const Workload& workload : survey.workloads) {
    if (!workload.asks_for_gpus()) continue;
    for (const auto& [key, value] : required_labels(*workload.pattern)) {
      const auto& tolerations = workload.pattern->tolerations;
      const auto expected = std::ranges::find(tolerations, value, &Toleration::value);
      if (expected != tolerations.end() && !expected->key.empty() && !value.empty() && value != "true" &&
          expected->key != kWholeGpu)
        found[{key, value}] = {expected->key, value, expected->effect.empty() ? "NoSchedule" : expected->effect};
    }
  }
  for (const Node* node : survey.gpu_nodes) {
    for (const auto& [key, value] : node->labels) {
      if (has_word(key, {"dedicated", "reserved"}) || (sounds_like_a_pool(key) && sounds_like_production(value)))
        found.try_emplace({key, value}, Taint{key, value, "NoSchedule"});
    }
  }
  return found;
}

// Production is kept to the nodes with that label, and batch work that never asked for them holds their GPUs.
bool is_invaded(const Survey& survey, const Label& label) {
  const auto is_inside = [&](const Pod* pod) {
    const Node* node = survey.cluster.node(pod->node);
    return node != nullptr && has_label(*node, label);
  };
  bool has_member = false;
  bool has_stranger = false;
  for (const Workload& workload : survey.workloads) {
    if (!workload.asks_for_gpus()) continue;
    const bool requires_it = value_of(required_labels(*workload.pattern), label.key) == label.value;
    has_member = has_member || (requires_it && workload.role == Role::production);
    has_stranger =
        has_stranger || (!requires_it && workload.role == Role::batch && std::ranges::any_of(workload.pods, is_inside));
  }
  return has_member && has_stranger;
}

void check_untainted(const Survey& survey, const std::vector<Pool>& pools, LintLog& log) {
  for (const auto& [name, taint] : untainted_pools(survey)) {
    const Label label{name.first, name.second};
    const Nodes nodes = those_that(survey.gpu_nodes, [&](const Node* node) { return has_label(*node, label); });
    const auto is_fenced = [&](const Node* node) {
      return std::ranges::any_of(pools, [&](const Pool& pool) { return has_taint(*node, pool.taint); });
    };
    if (nodes.empty() || !taint.repels() || std::ranges::any_of(nodes, is_fenced)) continue;
    const auto expects_it = [&, &wanted = taint](const Workload& each) {
      return each.asks_for_gpus() && tolerates_by_name(*each.pattern, wanted);
    };
    const bool is_meant = has_word(label.key, {"dedicated", "reserved"}) ||
                          std::ranges::any_of(survey.workloads, expects_it) || is_invaded(survey, label);
    if (!is_meant && nodes.size() == survey.gpu_nodes.size()) continue;
    log.add({is_meant ? Severity::warning : Severity::info, kId, names_of(nodes),
             fmt::format("Nodes with the label {}={} have no taint, so any pod can take their GPUs", label.key,
                         label.value),
             as_fix(taint_nodes(nodes, taint,
                                "Taint them, once their own pods and the GPU Operator's tolerate it; gpuward k8s plan "
                                "pool does all that."))});
  }
}

}  // namespace

void check_pools(const Survey& survey, LintLog& log) {
  const std::vector<Pool> pools = pools_of(survey);
  for (const Pool& pool : pools) {
    check_nodes(survey, pool, log);
    check_daemons(survey, pool, log);
  }
  check_untainted(survey, pools, log);
  for (const Workload& workload : survey.workloads) {
    if (pools.empty() || !workload.asks_for_gpus()) continue;
    const Pod& pod = *workload.pattern;
    for (const Pool& pool : pools) {
      if (!pod.tolerates(pool.taint)) {
        check_toleration(survey, workload, pool, log);
      } else if (tolerates_by_name(pod, pool.taint) && (pool.label_is_its_own || sounds_like_a_pool(pool.taint.key))) {
        check_affinity(survey, workload, pool, pools, log);
      }
    }
  }
}

}  // namespace gpuward::k8s::setup
