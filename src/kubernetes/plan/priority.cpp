// Priority classes by which production preempts batch jobs.

#include "kubernetes/plan/draft.h"

namespace gpuward::k8s::setup {
namespace {

constexpr std::int64_t kStep = 1000;
constexpr std::int64_t kHighestAllowed = 1'000'000'000;
constexpr std::string_view kBatchClass = "gpu-batch";

struct Sides {
  Workloads production;
  Workloads batch;
};

Result<Sides> take_sides(const Draft& draft, const PriorityWish& wish) {
  auto production = draft.choose(wish.production);
  if (!production) return fail(production.error());
  auto batch = draft.choose(wish.batch);
  if (!batch) return fail(batch.error());
  Sides sides{*production, *batch};
  for (const Workload& each : draft.survey.workloads) {
    const bool is_named = holds(*production, &each) || holds(*batch, &each);
    if (holds(*production, &each) && holds(*batch, &each))
      return fail("{} is named as both production and batch", each.title());
    if (!each.asks_for_gpus() || is_named) continue;
    if (each.role == Role::production && wish.production.empty()) sides.production.push_back(&each);
    if (wish.batch.empty() && (each.role == Role::batch || (!wish.production.empty() && each.role == Role::other)))
      sides.batch.push_back(&each);
  }
  if (sides.production.empty())
    return fail("no workload that requests GPUs looks like production; name it with --production NAMESPACE[/NAME]");
  return sides;
}

const PriorityClass* class_named(const Cluster& cluster, std::string_view name) {
  const auto found = std::ranges::find(cluster.priority_classes, name, &PriorityClass::name);
  return found == cluster.priority_classes.end() ? nullptr : &*found;
}

bool can_preempt(const Cluster& cluster, const Pod& pod, std::int64_t rival) {
  const PriorityClass* its_class = cluster.class_of(pod);
  return cluster.priority_of(pod) > rival && !pod.never_preempts &&
         (its_class == nullptr || !its_class->never_preempts);
}

Result<PriorityClass> settle_class(Draft& draft, std::string_view name, std::int64_t above, std::int64_t value) {
  if (const PriorityClass* existing = class_named(draft.survey.cluster, name)) {
    if (existing->value > above && !existing->never_preempts) return *existing;
    return fail(
        "the priority class {} exists, cannot be changed, and does not preempt pods of priority {}; give another name "
        "with --class",
        name, above);
  }
  if (value <= above) return fail("batch pods have priority {}, and no class of a site's own can be higher", above);
  const PriorityClass made{draft.keep(name), value};
  draft.plan.steps.push_back(create_priority_class(made, "Production GPU workloads, which may preempt batch jobs."));
  return made;
}

// Those that wait; else the one that a rollout starts first.
void rehearse_newcomers(Draft& draft, Rehearsal& rehearsal, const Workload& workload, const PriorityClass& given) {
  const auto promoted = [&](const Pod& pod) {
    Pod copy = changed(pod, {});
    copy.priority_class = given.name;
    copy.priority = given.value;
    copy.never_preempts = false;
    return copy;
  };
  const std::vector<const Pod*> waiting = workload.waiting();
  for (const Pod* pod : waiting) draft.rehearse(rehearsal, pod->full_name(), promoted(*pod));
  if (waiting.empty()) draft.rehearse(rehearsal, "the next pod of " + workload.title(), promoted(*workload.pattern));
}

void warn_of_victims(Draft& draft, const Workloads& batch) {
  std::set<std::string> batch_pods;
  for (const Workload* workload : batch) {
    for (const Pod* pod : workload->pods) batch_pods.insert(pod->full_name());
  }
  std::vector<std::string> others;
  bool evicts = false;
  for (const KubectlPlan::Placement& placement : draft.plan.placements) {
    evicts = evicts || !placement.evicts.empty();
    std::ranges::copy_if(placement.evicts, std::back_inserter(others),
                         [&](const std::string& pod) { return !batch_pods.contains(pod); });
  }
  if (evicts) {
    draft.plan.notes.emplace_back(
        "An evicted pod gets its grace period and loses what it has not saved. Among victims that it ranks alike the "
        "scheduler "
        "may choose others, and each running pod that the rollout replaces may preempt again.");
  }
  if (!others.empty())
    draft.plan.cautions.push_back(fmt::format(
        "Preemption takes any pod of lower priority. These would go, and are not batch: {}.", some_of(others, 12)));
}

}  // namespace

Result<KubectlPlan> plan_priority(Site& site, const PriorityWish& wish) {
  Draft draft(site, "priority");
  const Cluster& cluster = site.cluster;
  const auto sides = take_sides(draft, wish);
  if (!sides) return fail(sides.error());
  if (!site.knows("PriorityClass") && !site.is_live)
    draft.plan.unchecked.push_back(
        {"priority classes that exist", site.why_unknown("PriorityClass", "priorityclasses")});

  const std::int64_t unclassed = cluster.priority_of(Pod{});
  std::int64_t above = unclassed;
  for (const Workload* workload : sides->batch) {
    above = std::max(above, cluster.priority_of(*workload->pattern));
    for (const Pod* pod : workload->pods) above = std::max(above, cluster.priority_of(*pod));
  }
  // No higher than production that is already above batch, which it would otherwise preempt.
  std::int64_t value = std::min(std::min(above, kHighestAllowed) + kStep, kHighestAllowed);
  Workloads to_promote;
  for (const Workload* workload : sides->production) {
    if (!workload->has_default_scheduler()) {
      draft.plan.unchecked.push_back(
          {workload->title(), fmt::format("{} schedules it, by its own rules", workload->pattern->scheduler)});
    } else if (can_preempt(cluster, *workload->pattern, above)) {
      value = std::min(value, cluster.priority_of(*workload->pattern));
    } else {
      to_promote.push_back(workload);
    }
  }
  if (to_promote.empty())
    return draft.finish("nothing to change: the default scheduler has no production that lacks priority over batch");

  const auto given = settle_class(draft, wish.class_name, above, value);
  if (!given) return fail(given.error());
  if (class_named(cluster, kBatchClass) == nullptr && wish.class_name != kBatchClass) {
    draft.plan.steps.push_back(create_priority_class({.name = kBatchClass, .value = unclassed, .never_preempts = true},
                                                     "Batch GPU jobs, which wait their turn and may be preempted."));
    draft.plan.notes.push_back(fmt::format(
        "Batch jobs need no change. New ones may name priorityClassName: {}, which is level with pods that name none.",
        kBatchClass));
  }
  Rehearsal rehearsal(draft.survey);
  for (const Workload* workload : to_promote) {
    draft.plan.steps.push_back(change_pods(*workload, {.priority_class = wish.class_name},
                                           fmt::format("Let {} preempt batch jobs.", workload->title())));
    rehearse_newcomers(draft, rehearsal, *workload, *given);
  }
  warn_of_victims(draft, sides->batch);
  return draft.finish(fmt::format("give {} priority {}, above batch at {}", counted(std::ssize(to_promote), "workload"),
                                  given->value, above));
}

}  // namespace gpuward::k8s::setup
