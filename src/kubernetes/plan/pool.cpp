// Nodes for some workloads alone: taint, label, toleration and affinity.

#include "kubernetes/plan/draft.h"

namespace gpuward::k8s::setup {
namespace {

bool has_pod_on(const Workload& workload, const Nodes& nodes) {
  return std::ranges::any_of(
      workload.pods, [&](const Pod* pod) { return std::ranges::binary_search(nodes, pod->node, {}, &Node::name); });
}

// The taint would keep away the very pods that give the nodes their GPUs, so this comes first.
void admit_daemons(Draft& draft, const Nodes& nodes, const Taint& taint) {
  const Survey& survey = draft.survey;
  bool operator_lacks_it = survey.may_have_operator() && survey.chain.any_pod(Component::device_plugin) == nullptr;
  Workloads others;
  for (const Workload& workload : survey.workloads) {
    if (workload.kind != "DaemonSet" || workload.pattern->tolerates(taint) || !has_pod_on(workload, nodes)) continue;
    const auto component = component_of(*workload.pattern);
    if (!component) {
      others.push_back(&workload);
    } else if (survey.may_have_operator() && component != Component::node_features) {
      operator_lacks_it = true;
    } else {
      draft.plan.steps.push_back(change_pods(workload, {.tolerate = taint},
                                             fmt::format("Let {} stay on the pool's nodes.", workload.title())));
    }
  }
  if (operator_lacks_it) {
    draft.plan.steps.push_back(tolerate_in_operator(survey, taint));
    if (draft.plan.steps.back().is_manual())
      draft.plan.cautions.emplace_back(
          "Give the GPU Operator its toleration before you run the script, or the nodes lose their GPUs when its pods "
          "next restart.");
    draft.plan.cautions.emplace_back(
        "A new toleration makes the GPU Operator replace its pods on all GPU nodes. With automatic driver upgrades on, "
        "that can evict GPU workloads as an upgrade does.");
    const std::string own = survey.site.operator_namespace();
    std::erase_if(others, [&](const Workload* each) { return each->name_space == own; });
  }
  if (!others.empty())
    draft.plan.cautions.push_back(
        fmt::format("These do not tolerate the taint, and will not start again on the pool's nodes: {}.",
                    some_of(titles_of(others), 12)));
}

bool stays_within(const Pod& pod, const Survey& survey, const Label& label) {
  if (!pod.node_affinity && pod.node_selector.empty()) return false;
  return std::ranges::all_of(survey.gpu_nodes, [&](const Node* node) {
    return !pod.accepts(*node) || label_of(*node, label.key) == label.value;
  });
}

void warn_of_outsiders(Draft& draft, const Nodes& nodes, const Workloads& had_nodes, const Taint& taint) {
  Workloads staying;
  Workloads homeless;
  Workloads tolerant;
  for (const Workload* workload : had_nodes) {
    const Nodes open = draft.survey.open_to(*workload->pattern);
    if (has_pod_on(*workload, nodes)) staying.push_back(workload);
    if (open.empty()) homeless.push_back(workload);
    if (workload->pattern->tolerates(taint) && std::ranges::find_first_of(open, nodes) != open.end())
      tolerant.push_back(workload);
  }
  if (!staying.empty())
    draft.plan.notes.push_back(
        fmt::format("The taint evicts nothing. These keep their GPUs in the pool until their pods end: {}.",
                    some_of(titles_of(staying), 12)));
  if (!homeless.empty())
    draft.plan.cautions.push_back(fmt::format("These can run on no other node, so their new pods would wait: {}.",
                                              some_of(titles_of(homeless), 12)));
  if (!tolerant.empty())
    draft.plan.cautions.push_back(fmt::format("These tolerate the taint already, and can still enter the pool: {}.",
                                              some_of(titles_of(tolerant), 12)));
}

}  // namespace

Result<KubectlPlan> plan_pool(Site& site, const PoolWish& wish) {
  Draft draft(site, "pool");
  const auto nodes = draft.choose(wish.nodes);
  if (!nodes) return fail(nodes.error());
  const auto members = draft.choose(wish.workloads);
  if (!members) return fail(members.error());
  const Label label{draft.keep(wish.key), draft.keep(wish.name)};
  const Taint taint{label.key, label.value, "NoSchedule"};
  Workloads outsiders;
  for (const Workload& each : draft.survey.workloads) {
    if (each.asks_for_gpus() && !holds(*members, &each) && !draft.survey.open_to(*each.pattern).empty())
      outsiders.push_back(&each);
  }

  admit_daemons(draft, *nodes, taint);
  Nodes moved;
  for (const Node* node : *nodes) {
    if (value_of(node->labels, label.key).value_or(label.value) != label.value) moved.push_back(node);
    draft.set_label(*node, label.key, label.value);
    draft.add_taint(*node, taint);
  }
  if (!moved.empty())
    draft.plan.cautions.push_back(
        fmt::format("These nodes have another value of {}, and lose it: {}.", label.key, some_of(names_of(moved))));
  draft.plan.steps.push_back(
      label_nodes(*nodes, label.key, label.value, "Label the nodes, so that pods can choose them."));
  draft.plan.steps.push_back(taint_nodes(*nodes, taint, "Taint them, so that other pods keep off."));

  Rehearsal rehearsal(draft.survey);
  for (const Workload* member : *members) {
    PodChange change;
    if (!member->pattern->tolerates(taint)) change.tolerate = taint;
    if (!stays_within(*member->pattern, draft.survey, label)) change.require = label;
    if (!change.tolerate && !change.require) continue;
    draft.plan.steps.push_back(
        change_pods(*member, change, fmt::format("Let {} into the pool, and keep it there.", member->title())));
    draft.rehearse_rollout(rehearsal, *member, change);
  }
  if (std::ranges::any_of(draft.plan.placements, [](const auto& each) { return each.node.empty(); }))
    draft.plan.cautions.emplace_back("The pool would not have room for all of its pods, or they choose other nodes.");
  if (members->empty()) {
    const Pod any;
    KubectlStep step = change_pods({.kind = "Pod", .pattern = &any}, {.tolerate = taint, .require = label}, "");
    step.purpose = "Add this to the spec of each pod that belongs in the pool; --workload has the plan patch them:";
    draft.plan.steps.push_back(std::move(step));
  }
  warn_of_outsiders(draft, *nodes, outsiders, taint);
  return draft.finish(fmt::format("keep {} for the pool {}", counted(std::ssize(*nodes), "node"), wish.name));
}

}  // namespace gpuward::k8s::setup
