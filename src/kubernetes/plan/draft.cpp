#include "kubernetes/plan/draft.h"

namespace gpuward::k8s::setup {

Draft::Draft(Site& site, std::string name) : survey(site), plan{.name = std::move(name)}, site_(site) {
  if (!site.knows("Pod")) plan.unchecked.push_back({"pods", site.why_unknown("Pod", "pods -A")});
  for (const auto& [kind, why] : site.refusals) {
    if (kind != "Pod") plan.unchecked.push_back({kind, why});
  }
}

Result<Nodes> Draft::choose(const NodeChoice& choice) const {
  for (const std::string& name : choice.names) {
    const Node* node = survey.cluster.node(name);
    if (node == nullptr)
      return fail("there is no node {}; the GPU nodes are {}", name, some_of(names_of(survey.gpu_nodes)));
    if (!holds(survey.gpu_nodes, node)) return fail("the node {} shows no NVIDIA GPUs", name);
  }
  Nodes chosen;
  for (const Node* node : survey.gpu_nodes) {
    const auto has = [&](const auto& label) { return value_of(node->labels, label.first) == label.second; };
    if ((choice.names.empty() || holds(choice.names, node->name)) && std::ranges::all_of(choice.labels, has))
      chosen.push_back(node);
  }
  if (chosen.empty()) return fail("no node has NVIDIA GPUs{}", choice.labels.empty() ? "" : " and those labels");
  return chosen;
}

Result<Workloads> Draft::choose(const std::vector<std::string>& choices) const {
  Workloads chosen;
  Workloads all;
  for (const Workload& workload : survey.workloads) {
    if (!workload.asks_for_gpus()) continue;
    all.push_back(&workload);
    if (std::ranges::any_of(choices, [&](const std::string& choice) { return workload.is_named(choice); }))
      chosen.push_back(&workload);
  }
  for (const std::string& choice : choices) {
    if (std::ranges::any_of(chosen, [&](const Workload* each) { return each->is_named(choice); })) continue;
    return fail("{} is not the NAMESPACE or NAMESPACE/NAME of a workload that requests GPUs; {}", choice,
                all.empty() ? "there is none" : "there are " + some_of(titles_of(all), 8));
  }
  return chosen;
}

void Draft::set_label(const Node& node, std::string_view key, std::string_view value) {
  Labels& labels = own(node).labels;
  std::erase_if(labels, [&](const Label& each) { return each.key == key; });
  labels.push_back({keep(key), keep(value)});
}

void Draft::add_taint(const Node& node, const Taint& taint) {
  std::vector<Taint>& taints = own(node).taints;
  std::erase_if(taints, [&](const Taint& each) { return each.key == taint.key && each.effect == taint.effect; });
  taints.push_back({keep(taint.key), keep(taint.value), taint.effect});
}

void Draft::offer(const Node& node, std::string_view resource, std::int64_t count) {
  own(node).allocatable[keep(resource)] = count;
  plan.offers.push_back({std::string(node.name), std::string(resource), count});
}

void Draft::rehearse(Rehearsal& rehearsal, std::string name, Pod pod) {
  if (rehearsal.is_exhausted())
    return add_once(plan.unchecked, Unchecked{"where the other pods would go",
                                              "there are too many to rehearse; plan for fewer workloads at a time"});
  const Preemption outcome = rehearsal.place(std::move(pod));
  KubectlPlan::Placement placement{std::move(name), outcome.node == nullptr ? "" : std::string(outcome.node->name)};
  for (const Pod* victim : outcome.victims) placement.evicts.push_back(victim->full_name());
  if (outcome.budget_violations > 0)
    plan.cautions.push_back(fmt::format(
        "Making room for {} would break a disruption budget, which preemption does where it must.", placement.pod));
  plan.placements.push_back(std::move(placement));
}

void Draft::rehearse_rollout(Rehearsal& rehearsal, const Workload& workload, const PodChange& change) {
  for (const Pod* pod : workload.pods) rehearsal.take_off(*pod);
  for (const Pod* pod : workload.pods) rehearse(rehearsal, pod->full_name(), changed(*pod, change));
  if (workload.pods.empty())
    rehearse(rehearsal, "the next pod of " + workload.title(), changed(*workload.pattern, change));
}

KubectlPlan Draft::finish(std::string summary) {
  plan.summary = std::move(summary);
  const auto restarts_pods = [](const KubectlStep& step) {
    return !step.is_manual() && contains(step.arguments.back(), "\"template\"") &&
           !contains(step.arguments.back(), "\"jobTemplate\"");
  };
  if (std::ranges::any_of(plan.steps, restarts_pods))
    plan.notes.emplace_back(
        "Patching a workload replaces its pods; where no GPU is free, its rollout needs a maxUnavailable of 1 or more. "
        "Make the same change where its manifest is kept.");
  if (const auto manual = std::ranges::count_if(plan.steps, &KubectlStep::is_manual); manual > 0)
    plan.cautions.push_back(fmt::format("The script leaves {} to be taken by hand.", counted(manual, "step")));
  return std::move(plan);
}

std::vector<std::string> titles_of(const Workloads& workloads) {
  std::vector<std::string> titles;
  for (const Workload* workload : workloads) titles.push_back(workload->title());
  return titles;
}

bool is_use_of(const MeasuredUse& use, const Workload& workload) {
  std::string_view name = use.name;
  if (!take(name, workload.name_space + '/')) return false;
  // An earlier pod of it has another suffix, and a scrape's reader takes suffixes off.
  const auto is_its_stem = [&](const Pod* pod) {
    return pod->name == name || pod->name.starts_with(fmt::format("{}-", name));
  };
  return name == workload.name || (workload.kind != "Pod" && name.starts_with(workload.name + '-')) ||
         std::ranges::any_of(workload.pods, is_its_stem);
}

}  // namespace gpuward::k8s::setup
