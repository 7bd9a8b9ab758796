// What would have nowhere to go if one node were lost.

#include "kubernetes/lint/checks.h"
#include "kubernetes/survey/rehearsal.h"

namespace gpuward::k8s::setup {
namespace {

constexpr FindingId kId = "k8s-node-loss";

struct Tenant {
  const Workload* workload;
  const Pod* pod;
};

std::string why_stranded(const Survey& survey, const Pod& pod, const Node& lost) {
  for (const std::string_view claim : pod.volume_claims) {
    const auto volume = survey.site.volume_reach.find({std::string(pod.name_space), std::string(claim)});
    const auto reaches = [&](const Node* node) { return node != &lost && volume->second.accepts(*node); };
    if (volume != survey.site.volume_reach.end() && std::ranges::none_of(survey.gpu_nodes, reaches))
      return fmt::format("no other GPU node reaches the volume of its claim {}", claim);
  }
  const auto is_other = [&](const Node* node) { return node != &lost && could_run_on(pod, *node); };
  const Amount wanted = gpu_request(pod);
  if (std::ranges::none_of(survey.gpu_nodes, is_other))
    return fmt::format("no other node with {} {} meets its selector, tolerations and size", wanted.value,
                       wanted.resource);
  return fmt::format("no other node that it may use has room for it, with {} {}", wanted.value, wanted.resource);
}

void check_node(const Survey& survey, const Node& node, std::vector<Tenant> tenants, bool must_survive,
                Rehearsal& rehearsal, LintLog& log) {
  std::ranges::stable_sort(tenants, std::greater(), [&](const Tenant& each) {
    return std::pair(survey.cluster.priority_of(*each.pod), each.pod->requests.gpus());
  });
  rehearsal.reset();
  rehearsal.lose(node);
  std::map<const Workload*, std::vector<const Pod*>> stranded;
  for (const auto& [workload, pod] : tenants) {
    if (rehearsal.place(*pod).node == nullptr) stranded[workload].push_back(pod);
  }
  for (const auto& [workload, pods] : stranded) {
    const auto running = std::ranges::count_if(workload->pods, [](const Pod* pod) { return !pod->node.empty(); });
    const bool stops = std::ssize(pods) == running;
    const bool matters = stops && workload->role == Role::production && survey.gpu_nodes.size() > 1;
    log.add(
        {must_survive || matters ? Severity::warning : Severity::info,
         kId,
         {std::string(node.name)},
         fmt::format(
             "If its node were lost, {} would {}: {}", workload->title(),
             stops ? "have nowhere to go" : fmt::format("go on without {} of its {} pods", pods.size(), running),
             why_stranded(survey, *pods.front(), node)),
         "Keep room for it on another node that it may use, run a replica there, or let it preempt what matters less:\n"
         "gpuward k8s plan priority --production " +
             shell_word(fmt::format("{}/{}", workload->name_space, workload->name)),
         {{"pod " + pods.front()->full_name(), fmt::format("on {}", node.name)}}});
  }
}

}  // namespace

void check_node_loss(const Survey& survey, bool must_survive, LintLog& log) {
  std::map<const Node*, std::vector<Tenant>> by_node;
  for (const Workload& workload : survey.workloads) {
    if (!workload.asks_for_gpus() || (workload.role != Role::production && !must_survive)) continue;
    for (const Pod* pod : workload.pods) {
      const Node* node = survey.cluster.node(pod->node);
      if (node == nullptr || !gpu_request(*pod).resource.starts_with("nvidia.com/")) continue;
      if (workload.kind == "Pod") {
        log.add({must_survive ? Severity::warning : Severity::info,
                 kId,
                 {workload.title()},
                 "A GPU pod has no controller, so nothing would start it again if its node were lost",
                 "Run it from a Deployment, StatefulSet or Job."});
        continue;
      }
      by_node[node].push_back({&workload, pod});
      if (!pod->volume_claims.empty() && !survey.site.knows("PersistentVolume"))
        log.skip("whether volumes can follow their pods to another node",
                 survey.site.why_unknown("PersistentVolume", "pv"));
    }
  }
  Rehearsal rehearsal(survey);
  Nodes left_out;
  for (auto& [node, tenants] : by_node) {
    if (rehearsal.is_exhausted()) {
      left_out.push_back(node);
      continue;
    }
    check_node(survey, *node, std::move(tenants), must_survive, rehearsal, log);
  }
  if (!left_out.empty())
    log.skip("the loss of " + some_of(names_of(left_out)),
             "the cluster is too large to rehearse the loss of every node");
}

}  // namespace gpuward::k8s::setup
