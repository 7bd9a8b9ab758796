#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/host_list.h"
#include "base/text.h"
#include "slurm/why/probes.h"

namespace gpuward::why_job {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t kMostShown = 3;
constexpr std::size_t kMostNamesExpanded = 2'000'000;

// Between equal priorities, the older job goes first.
bool is_ahead(const Job& a, const Job& b) {
  return a.priority != b.priority ? a.priority > b.priority : parse_integer(a.family) < parse_integer(b.family);
}

void describe_jobs_ahead(const Inquiry& inquiry, Hindrance& obstacle) {
  const Job& job = inquiry.job;
  auto partitions = split(job.partitions, ',');
  partitions.resize(std::min(partitions.size(), kMostPartitions));
  std::vector<const Job*> ahead;
  for (const Job& other : inquiry.cluster.jobs) {
    const bool is_in_line = other.reason == "Priority" || other.reason == "Resources";
    if (!is_in_line || !other.is_pending() || other.family == job.family) continue;
    const bool goes_first = job.priority && other.priority ? is_ahead(other, job) : other.reason == "Resources";
    if (goes_first && std::ranges::any_of(partitions, [&](auto name) { return list_holds(other.partitions, name); }))
      ahead.push_back(&other);
  }
  if (ahead.empty()) return inquiry.lacks("queue", "the jobs ahead of it", "scontrol show job");
  const std::size_t shown = std::min(ahead.size(), kMostShown);
  std::partial_sort(ahead.begin(), ahead.begin() + static_cast<std::ptrdiff_t>(shown), ahead.end(),
                    [](const Job* a, const Job* b) { return is_ahead(*a, *b); });
  Names ids;
  for (const Job* other : std::span(ahead).first(shown)) {
    ids.push_back(other->id);
    obstacle.jobs.push_back({other->id, other->state});
  }
  obstacle.details.insert(obstacle.details.begin(),
                          fmt::format("At least {} ahead of it in {}: {}{}.",
                                      counted(std::ssize(ahead), "job") + (ahead.size() == 1 ? " is" : " are"),
                                      job.partitions, join(ids, ", "), ahead.size() > shown ? " and more" : ""));
}

void describe_holders(const Inquiry& inquiry, Hindrance& obstacle) {
  const Job& job = inquiry.job;
  const Names wanted =
      expand_host_list(job.planned_nodes.empty() ? job.required_nodes : job.planned_nodes).value_or(Names{});
  if (wanted.empty()) return;
  const std::unordered_set<std::string_view> is_wanted(wanted.begin(), wanted.end());
  std::size_t expanded = 0;
  std::size_t shown = 0;
  for (const Job& other : inquiry.cluster.jobs) {
    if (shown == kMostShown || expanded > kMostNamesExpanded) return;
    if (other.nodes.empty() || !other.is_active()) continue;
    const Names held = expand_host_list(other.nodes).value_or(Names{});
    expanded += held.empty() ? kMostHosts : held.size();
    const auto shared = std::ranges::find_if(held, [&](const std::string& name) { return is_wanted.contains(name); });
    if (shared == held.end()) continue;
    ++shown;
    obstacle.jobs.push_back({other.id, other.state});
    obstacle.details.push_back(fmt::format("{}; it is on {}.", inquiry.progress_of(other), *shared));
  }
}

}  // namespace

void describe_queue(const Inquiry& inquiry, Hindrance& obstacle) {
  const Cluster& cluster = inquiry.cluster;
  if (obstacle.cause == WaitCause::priority) describe_jobs_ahead(inquiry, obstacle);
  describe_holders(inquiry, obstacle);
  if (cluster.setting("SchedulerType") == "sched/builtin") {
    obstacle.details.emplace_back(
        "This cluster does not backfill (SchedulerType=sched/builtin), so jobs start strictly in order.");
    obstacle.fix = "Wait.";
  } else if (!inquiry.job.start && inquiry.job.submitted && !inquiry.job.origin.is_row) {
    obstacle.details.emplace_back(
        "Backfill has not planned its start. It may be too new, too far down the queue, or beyond bf_window.");
  }
  if (obstacle.cause == WaitCause::priority && cluster.setting("PriorityType") == "priority/multifactor")
    obstacle.fix += " To see what makes up its priority, run: sprio -j " + shell_word(inquiry.job.family);
  if (contains(cluster.setting("PrivateData"), "jobs"))
    inquiry.unchecked.push_back({"queue", "PrivateData=jobs hides other users' jobs from all but operators"});
}

}  // namespace gpuward::why_job
