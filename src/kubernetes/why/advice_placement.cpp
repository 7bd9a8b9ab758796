#include <set>

#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

using Operator = Requirement::Operator;

// Set and lifted by Kubernetes or an autoscaler, for a state of the node.
bool is_passing(const Taint& taint) {
  return taint.key.starts_with("node.kubernetes.io/") || taint.key.starts_with("node.cloudprovider.kubernetes.io/") ||
         taint.key.starts_with("karpenter.sh/") || taint.key.ends_with("/agent-not-ready") ||
         taint.key == "ToBeDeletedByClusterAutoscaler";
}

std::string toleration_of(const Taint& taint) {
  const std::string match =
      taint.value.empty() ? R"("operator": "Exists")" : R"("operator": "Equal", "value": )" + in_quotes(taint.value);
  return fmt::format(R"({{"key": {}, {}, "effect": {}}})", in_quotes(taint.key), match, in_quotes(taint.effect));
}

// Tolerations are among the few things that can be added to a pod that exists.
PodFix tolerate(const Pod& pod, const std::vector<const Taint*>& taints) {
  PodFix fix{
      .text = fmt::format("If the pod belongs on these nodes, add the toleration. The command changes this pod; for "
                          "the next, put the lines in {}:",
                          pod.owner_kind.empty() ? "its manifest" : where_to_edit(pod).substr(3)),
      .manifest = {"tolerations:"}};
  std::vector<std::string> steps;
  if (pod.tolerations.empty()) steps.emplace_back(R"({"op": "add", "path": "/spec/tolerations", "value": []})");
  for (const Taint* taint : taints) {
    steps.push_back(
        fmt::format(R"({{"op": "add", "path": "/spec/tolerations/-", "value": {}}})", toleration_of(*taint)));
    fix.manifest.push_back("- " + toleration_of(*taint));
  }
  fix.commands = {
      fmt::format("{} --type=json -p {}", kubectl("patch pod", pod), shell_word('[' + join(steps, ", ") + ']'))};
  return fix;
}

std::vector<std::string_view> values_on(const std::vector<const Node*>& nodes, const Requirement& requirement) {
  std::set<std::string_view> values;
  for (const Node* node : nodes) {
    if (const auto value = requirement.is_field ? node->name : value_of(node->labels, requirement.key))
      values.insert(*value);
  }
  return {values.begin(), values.end()};
}

// "A100" means "NVIDIA-A100-SXM4-80GB", although "Tesla-T4" is fewer edits away.
std::string_view likeliest(std::string_view wanted, const std::vector<std::string_view>& values) {
  std::vector<std::string_view> best;
  std::ptrdiff_t most_shared = 0;
  for (const std::string_view value : values) {
    const std::string lower = to_lower(value);
    std::ptrdiff_t shared = 0;
    for (const auto word : split(wanted, '-')) shared += contains(lower, to_lower(word)) ? 1 : 0;
    if (shared > most_shared) best.clear();
    most_shared = std::max(most_shared, shared);
    if (shared == most_shared) best.push_back(value);
  }
  return nearest(wanted, best);
}

std::string what_nodes_have(const Requirement& requirement, const std::vector<std::string_view>& values) {
  if (values.empty()) return fmt::format("The nodes that could run it have no label {}", requirement.key);
  return fmt::format("The nodes that could run it have {} {}", requirement.key,
                     some_of({values.begin(), values.end()}));
}

PodFix change_to(const Pod& pod, const Unmet& unmet, std::string_view value) {
  const std::string_view key = unmet.requirement.key;
  if (unmet.is_of_selector) {
    return {.text = fmt::format("Select a value that exists, {}:", where_to_edit(pod)),
            .manifest = {"nodeSelector:", fmt::format("  {}: {}", yaml_key(key), in_quotes(value))}};
  }
  return {.text = fmt::format("Give the node affinity a value that exists, {}:", where_to_edit(pod)),
          .manifest = {fmt::format("- {{key: {}, operator: In, values: [{}]}}", yaml_key(key), in_quotes(value))}};
}

void advise_on_requirement(const Blockage& blockage, const Unmet& unmet, PodHindrance& advice) {
  const Requirement& requirement = unmet.requirement;
  const auto values = values_on(blockage.nodes, requirement);
  const bool names_a_value = requirement.op == Operator::in && !requirement.values.empty();
  advice.details.push_back(what_nodes_have(requirement, values));
  if (names_a_value && !values.empty()) {
    return advice.fixes.push_back(change_to(blockage.pod, unmet, likeliest(requirement.values.front(), values)));
  }
  const bool is_discovered = requirement.key.starts_with("nvidia.com/") || requirement.key.starts_with("feature.node.");
  if (values.empty() && is_discovered) {
    advice.fixes.push_back(
        {"Feature discovery sets such labels. If the name is right, see why it has not:", {"gpuward k8s lint"}});
  } else if (names_a_value || requirement.op == Operator::exists) {
    const std::string label =
        fmt::format("{}={}", requirement.key, names_a_value ? requirement.values.front() : "true");
    advice.fixes.push_back({"If the node is meant for it, label the node:",
                            {fmt::format("{} {}", kubectl("label node", blockage.node()), shell_word(label))}});
  }
  advice.fixes.push_back({fmt::format("Drop {} {}.", requirement.describe(), where_to_edit(blockage.pod))});
}

}  // namespace

PodHindrance advise_on_taint(const Blockage& blockage) {
  const Node& node = blockage.node();
  std::vector<const Taint*> lasting;
  for (const Taint& taint : node.taints) {
    if (taint.repels() && !blockage.pod.tolerates(taint) && !is_passing(taint)) lasting.push_back(&taint);
  }
  const Taint& first = lasting.empty() ? *blockage.barrier.obstacle.taint : *lasting.front();
  std::vector<const Node*> tainted;
  std::ranges::copy_if(blockage.nodes, std::back_inserter(tainted), [&](const Node* each) {
    return std::ranges::any_of(each->taints, [&](const Taint& taint) { return taint.describe() == first.describe(); });
  });
  PodHindrance advice{
      .cause = PodCause::taint,
      .summary = fmt::format("{} the taint {}, which the pod does not tolerate",
                             nodes_that(tainted, "could run it, but has", "could run it, but have"), first.describe())};
  for (const Toleration& near : blockage.pod.tolerations) {
    if (near.key != first.key) continue;
    advice.details.push_back(
        fmt::format("It tolerates {}, which is not the same", Taint{near.key, near.value, near.effect}.describe()));
  }
  if (lasting.empty()) {
    advice.waiting = Waiting::may_help;
    advice.fixes = {{"That taint goes when the state that it stands for ends. To see the state:",
                     {kubectl("describe node", node)}}};
    return advice;
  }
  std::string removal = kubectl("taint node", node);
  for (const Taint* taint : lasting) removal += ' ' + shell_word(taint->describe() + '-');
  advice.fixes = {tolerate(blockage.pod, lasting), {"Open the node to all pods:", {removal}}};
  return advice;
}

PodHindrance advise_on_affinity(const Blockage& blockage) {
  const Pod& pod = blockage.pod;
  const std::string wanted = unmet_text(pod, blockage.node());
  std::vector<const Node*> selected;
  for (const Node& node : blockage.cluster().nodes) {
    if (pod.accepts(node)) selected.push_back(&node);
  }
  PodHindrance advice{.cause = PodCause::affinity};
  advice.summary =
      selected.empty()
          ? fmt::format("No node matches all that the pod requires: {} lacks {}", blockage.node().name, wanted)
          : fmt::format("The pod requires {}, which leaves {}, where it could never run", wanted, names_text(selected));
  const auto unmet = unmet_by(pod, blockage.node());
  if (unmet.empty()) advice.fixes.push_back({fmt::format("Drop the node affinity {}.", where_to_edit(pod))});
  if (!unmet.empty()) advise_on_requirement(blockage, unmet.front(), advice);
  if (unmet.size() > 1)
    advice.details.push_back(fmt::format("The fix is for the first of these {} requirements", unmet.size()));
  return advice;
}

}  // namespace gpuward::k8s
