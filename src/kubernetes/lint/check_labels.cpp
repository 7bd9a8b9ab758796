// The labels of feature discovery, and the workloads that choose nodes by them.

#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

constexpr std::string_view kFeaturePrefix = "feature.node.kubernetes.io/";

using LabelValues = std::map<std::string_view, std::set<std::string_view>>;

bool is_discovered(std::string_view key) {
  return key.starts_with("nvidia.com/") || key.starts_with(kFeaturePrefix);
}

std::string discovery_fix(const Survey& survey) {
  if (survey.site.policy) {
    return fmt::format("Switch GPU Feature Discovery on; it also needs Node Feature Discovery:\n{}",
                       KubectlStep{"",
                                   {"patch", "clusterpolicies.nvidia.com/" + survey.site.policy->name, "--type=merge",
                                    "-p", merge_patch({"spec", "gfd", "enabled"}, "true")}}
                           .command());
  }
  return "Install GPU Feature Discovery. The GPU Operator includes it, and the device plugin's chart does with these "
         "values:\ngfd:\n  enabled: true";
}

std::optional<BrokenLink> broken_discovery(const Survey& survey, const Node& node) {
  const auto link = survey.chain.judge(node, Component::gpu_features);
  return link ? link : survey.chain.judge(node, Component::node_features);
}

void check_gpu_nodes(const Survey& survey, bool is_expected, LintLog& log) {
  for (const Node* node : survey.gpu_nodes) {
    if (!node->is_ready() || node->allocatable.gpus() == 0 || !label_of(*node, kProductLabel).empty()) continue;
    // GKE and EKS name the model in labels of their own.
    const auto has = [&](std::string_view key) { return !label_of(*node, key).empty(); };
    if (!is_expected && (has("cloud.google.com/gke-accelerator") || has("k8s.amazonaws.com/accelerator") ||
                         has("karpenter.k8s.aws/instance-gpu-name")))
      continue;
    Remark remark{is_expected ? Severity::warning : Severity::info,
                  "k8s-labels-missing",
                  {std::string(node->name)},
                  "A GPU node lacks nvidia.com/gpu.product and GPU Feature Discovery's other labels, so pods cannot "
                  "choose it by model or memory",
                  discovery_fix(survey)};
    const Pod* own = survey.chain.pod_on(*node, Component::gpu_features);
    if (const auto link = broken_discovery(survey, *node)) {
      remark.summary += ": " + link->summary;
      remark.fix = link->fix;
      remark.evidence = evidence_of(*link);
    } else if (own != nullptr) {
      remark.fix = fmt::format(
          "Node Feature Discovery must run to publish them. If it does, read the log:\nkubectl logs -n {} {} "
          "--all-containers",
          shell_word(own->name_space), shell_word(own->name));
    }
    log.add(std::move(remark));
  }
}

void check_unexamined_nodes(const Survey& survey, LintLog& log) {
  for (const Node& node : survey.cluster.nodes) {
    const bool is_examined =
        std::ranges::any_of(node.labels, [](const Label& each) { return each.key.starts_with(kFeaturePrefix); });
    if (is_examined || node.has_gpus() || !node.is_ready()) continue;
    const auto link = survey.chain.judge(node, Component::node_features);
    if (!link || link->state != BrokenLink::State::failing) continue;
    log.add({Severity::warning,
             "k8s-labels-missing",
             {std::string(node.name)},
             fmt::format("A node has no feature labels, so any GPUs in it go unnoticed: {}", link->summary),
             link->fix,
             evidence_of(*link)});
  }
}

// What it asks of discovered labels that no node has.
std::optional<Requirement> unmet(const Selector& wishes, const LabelValues& present) {
  for (const Requirement& wish : wishes) {
    using enum Requirement::Operator;
    if (!is_discovered(wish.key) || wish.op == not_in || wish.op == does_not_exist) continue;
    const auto values = present.find(wish.key);
    if (values == present.end() ||
        std::ranges::none_of(values->second, [&](std::string_view value) { return wish.accepts(value); }))
      return wish;
  }
  return std::nullopt;
}

void check_workload(const Survey& survey, const Workload& workload, const LabelValues& present, LintLog& log) {
  const Pod& pod = *workload.pattern;
  Selector required;
  for (const Label& label : pod.node_selector)
    required.push_back({label.key, Requirement::Operator::in, {label.value}});
  for (const Selector& term : pod.node_affinity.value_or(std::vector<Selector>{})) append(required, term);
  Selector preferred;
  for (const Selector& term : pod.preferred_nodes) append(preferred, term);

  auto wish = unmet(required, present);
  const bool has_no_node =
      wish && std::ranges::none_of(survey.cluster.nodes, [&](const Node& node) { return pod.accepts(node); });
  if (!has_no_node) wish = unmet(preferred, present);
  if (!wish) return;
  Remark remark{Severity::warning, "k8s-labels-missing", {workload.title()}};
  const auto values = present.find(wish->key);
  if (values == present.end()) {
    if (has_no_node && !workload.waiting().empty()) remark.severity = Severity::critical;
    remark.summary = fmt::format("No node has the label {}, which a workload {}", wish->key,
                                 has_no_node ? "requires" : "prefers, so that it can land anywhere");
    remark.fix = present.contains(kProductLabel)
                     ? "Compare its name with the labels that the nodes have:\nkubectl get nodes --show-labels"
                     : discovery_fix(survey);
  } else if (has_no_node) {
    remark.summary = fmt::format("A workload requires {}, which is true of no node", wish->describe());
    remark.fix = fmt::format("Unless an autoscaler is to add such a node, choose among the values that nodes have: {}.",
                             some_of({values->second.begin(), values->second.end()}, 10));
  } else {
    return;
  }
  log.add(std::move(remark));
}

}  // namespace

void check_labels(const Survey& survey, LintLog& log) {
  LabelValues present;
  for (const Node& node : survey.cluster.nodes) {
    for (const auto& [key, value] : node.labels) {
      if (is_discovered(key)) present[key].insert(value);
    }
  }
  check_gpu_nodes(survey, present.contains(kProductLabel) || survey.chain.any_pod(Component::gpu_features) != nullptr,
                  log);
  check_unexamined_nodes(survey, log);
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::daemon) check_workload(survey, workload, present, log);
  }
}

}  // namespace gpuward::k8s::setup
