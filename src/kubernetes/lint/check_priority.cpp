// Production that cannot take GPUs from batch jobs.

#include "kubernetes/fit/fit.h"
#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

using BatchByNode = std::map<const Node*, std::vector<const Pod*>>;

BatchByNode batch_pods(const Survey& survey) {
  BatchByNode found;
  for (const Workload& workload : survey.workloads) {
    if (workload.role != Role::batch || !workload.asks_for_gpus()) continue;
    for (const Pod* pod : workload.pods) {
      if (const Node* node = survey.cluster.node(pod->node)) found[node].push_back(pod);
    }
  }
  return found;
}

void check_workload(const Survey& survey, const Workload& workload, const BatchByNode& batch,
                    const Occupancy& occupancy, LintLog& log) {
  const Pod next = changed(*workload.pattern, {});
  const std::int64_t own = survey.cluster.priority_of(next);
  const PriorityClass* its_class = survey.cluster.class_of(next);
  const bool never_preempts = next.never_preempts || (its_class != nullptr && its_class->never_preempts);
  std::vector<std::pair<const Node*, const Pod*>> rivals;
  for (const auto& [node, pods] : batch) {
    const auto rival = std::ranges::find_if(
        pods, [&](const Pod* pod) { return never_preempts || survey.cluster.priority_of(*pod) >= own; });
    if (rival != pods.end() && could_run_on(next, *node)) rivals.emplace_back(node, *rival);
  }
  if (rivals.empty()) return;

  const Fit fit(occupancy, next);
  const auto has_room = [&](const Node* node) {
    return fit.fits(*node) || (!never_preempts && fit.preemption_on(*node, own));
  };
  const auto is_in_the_way = [&](const auto& rival) {
    return fit.preemption_on(*rival.first, survey.cluster.priority_of(*rival.second) + 1).has_value();
  };
  const bool is_shut_out =
      std::ranges::none_of(survey.gpu_nodes, has_room) && std::ranges::any_of(rivals, is_in_the_way);
  const std::string_view cause =
      never_preempts ? "Production's priority class never preempts" : "Production has no priority over batch jobs";
  const std::string_view effect = workload.waiting().empty() ? "they hold every GPU that its next pod could have"
                                                             : "it waits for the GPUs that they hold";
  const Pod& rival = *rivals.front().second;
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
  const BatchByNode batch = batch_pods(survey);
  if (batch.empty()) return;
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
