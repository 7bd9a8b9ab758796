// Workloads that mean to use a GPU and request none.

#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

bool gets_gpus_otherwise(const Pod& pod) {
  // Run:ai and the KAI scheduler give out fractions by annotation.
  return !pod.resource_claims.empty() || value_of(pod.annotations, "gpu-fraction") ||
         value_of(pod.annotations, "gpu-memory");
}

// These share an image with the workers that they direct.
bool directs_others(const Pod& pod) {
  return has_word(pod.name, {"launcher"}) || value_of(pod.labels, "ray.io/node-type") == "head";
}

void check_workload(const Survey& survey, const Workload& workload, const Nodes& cpu_nodes, LintLog& log) {
  const Pod& pod = *workload.pattern;
  const std::string hint = pod.gpu_hint();
  if (hint.empty() || gets_gpus_otherwise(pod) || directs_others(pod)) return;
  const auto is_accepted = [&](const Node* node) { return pod.accepts(*node); };
  const bool chooses_cpu_nodes = std::ranges::none_of(survey.gpu_nodes, is_accepted);
  if (chooses_cpu_nodes) return;

  std::vector<Evidence> landed;
  for (const Pod* each : workload.pods) {
    const Node* node = survey.cluster.node(each->node);
    if (node != nullptr && !node->has_gpus())
      landed.push_back({"pod " + each->full_name(), fmt::format("on {}, which has no GPU", node->name)});
  }
  const bool can_land = std::ranges::any_of(cpu_nodes, [&](const Node* node) { return could_run_on(pod, *node); });
  if (landed.empty() && !can_land) return;

  // Plenty of work on CPUs is done in images that were built for GPUs.
  const bool is_mere_image = hint.starts_with("image ") && !pod.runtime_class.starts_with("nvidia");
  const auto offers = [&](const Node* node) { return is_accepted(node) && node->allocatable.gpus() > 0; };
  std::string_view resource = kWholeGpu;
  if (std::ranges::none_of(survey.gpu_nodes,
                           [&](const Node* node) { return offers(node) && node->allocatable.of(kWholeGpu) > 0; })) {
    const auto other = std::ranges::find_if(survey.gpu_nodes, offers);
    if (other != survey.gpu_nodes.end()) resource = gpu_request({.requests = (*other)->allocatable}).resource;
  }
  const KubectlStep fix = change_pods(workload, {.gpus = Amount{resource, 1}},
                                      "Request a GPU, or say with NVIDIA_VISIBLE_DEVICES=void that it needs none.");
  log.add({landed.empty() && is_mere_image ? Severity::info : Severity::warning,
           "k8s-gpu-request-missing",
           {workload.title()},
           fmt::format("{} has {} but requests no {}, so it {} a node without GPUs", workload.title(), hint, resource,
                       landed.empty() ? "can land on" : "landed on"),
           as_fix(fix),
           std::move(landed)});
}

}  // namespace

void check_requests(const Survey& survey, LintLog& log) {
  Nodes cpu_nodes;
  for (const Node& node : survey.cluster.nodes) {
    if (!node.has_gpus()) cpu_nodes.push_back(&node);
  }
  const std::string own = survey.chain.has_operator() ? survey.site.operator_namespace() : "gpu-operator";
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::daemon && !workload.asks_for_gpus() && workload.name_space != own)
      check_workload(survey, workload, cpu_nodes, log);
  }
}

}  // namespace gpuward::k8s::setup
