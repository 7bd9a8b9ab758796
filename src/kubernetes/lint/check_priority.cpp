// Production that cannot take GPUs from batch jobs.

#include <limits>

#include "kubernetes/fit/fit.h"
#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

using BatchByNode = std::map<const Node*, std::vector<const Pod*>>;

struct Batch {
  BatchByNode by_node;
  std::int64_t lowest_on_gpus = std::numeric_limits<std::int64_t>::max();  // the priority of any pod that holds one
};

Batch batch_pods(const Survey& survey) {
  Batch found;
  for (const Pod& pod : survey.cluster.pods) {
    if (pod.holds_resources() && pod.requests.gpus() > 0)
      found.lowest_on_gpus = std::min(found.lowest_on_gpus, survey.cluster.priority_of(pod));
  }
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::batch || !workload.asks_for_gpus()) continue;
    for (const Pod* pod : workload.pods) {
      if (const Node* node = survey.cluster.node(pod->node)) found.by_node[node].push_back(pod);
    }
  }
  return found;
}

void check_workload(const Survey& survey, const Workload& workload, const Batch& batch, const Occupancy& occupancy,
                    LintLog& log) {
  const Pod next = changed(*workload.pattern, {});
  const std::int64_t own = survey.cluster.priority_of(next);
  const PriorityClass* its_class = survey.cluster.class_of(next);
  const bool never_preempts = next.never_preempts || (its_class != nullptr && its_class->never_preempts);
  // A batch pod that it cannot preempt, on a node that it could use.
  const auto rival_among = [&](const BatchByNode::value_type& on_node) {
    const auto found = std::ranges::find_if(
        on_node.second, [&](const Pod* pod) { return never_preempts || survey.cluster.priority_of(*pod) >= own; });
    return found != on_node.second.end() && could_run_on(next, *on_node.first) ? *found : nullptr;
  };
  const auto contested = std::ranges::find_if(batch.by_node, rival_among);
  if (contested == batch.by_node.end()) return;

  const Fit fit(occupancy, next);
  const Amount wanted = gpu_request(next);
  const auto has_room = [&](const Node* node) {
    return occupancy.free(*node, wanted.resource) >= wanted.value && fit.fits(*node);
  };
  const auto can_make_room = [&](const Node* node) { return fit.preemption_on(*node, own).has_value(); };
  const auto is_in_the_way = [&](const BatchByNode::value_type& on_node) {
    const Pod* pod = rival_among(on_node);
    return pod != nullptr && fit.preemption_on(*on_node.first, survey.cluster.priority_of(*pod) + 1);
  };
  const bool may_preempt = !never_preempts && own > batch.lowest_on_gpus;
  const bool is_shut_out = std::ranges::none_of(survey.gpu_nodes, has_room) &&
                           !(may_preempt && std::ranges::any_of(survey.gpu_nodes, can_make_room)) &&
                           std::any_of(contested, batch.by_node.end(), is_in_the_way);
  const std::string_view cause =
      never_preempts ? "Production's priority class never preempts" : "Production has no priority over batch jobs";
  const std::string_view effect = workload.waiting().empty() ? "they hold every GPU that its next pod could have"
                                                             : "it waits for the GPUs that they hold";
  const Pod& rival = *rival_among(*contested);
  log.add({is_shut_out ? Severity::warning : Severity::info,
           "k8s-priority",
           {workload.title()},
           fmt::format("{}, and {}", cause, is_shut_out ? effect : "would wait if they took the free GPUs"),
           "Give it a priority class that preempts. This prints the classes, the patches and which pods would "
           "go:\ngpuward k8s plan priority",
           {{workload.title(), fmt::format("priority {}, against {} of pod {}", own, survey.cluster.priority_of(rival),
                                           rival.full_name())}}});
}

}  // namespace

void check_priority(const Survey& survey, LintLog& log) {
  const Batch batch = batch_pods(survey);
  if (batch.by_node.empty()) return;
  const Occupancy occupancy(survey.cluster);
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::production || !workload.asks_for_gpus()) continue;
    if (!workload.has_default_scheduler()) {
      log.skip("priority",
               fmt::format("{} has its own rules for the workloads that it schedules", workload.pattern->scheduler));
    } else if (!workload.pattern->priority && !workload.pattern->priority_class.empty() &&
               !survey.site.knows("PriorityClass")) {
      log.skip("priority", survey.site.why_unknown("PriorityClass", "priorityclasses"));
    } else {
      check_workload(survey, workload, batch, occupancy, log);
    }
  }
}

}  // namespace gpuward::k8s::setup
