#include "slurm/why/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace gpuward::why_job {
namespace {

constexpr std::size_t kMostParts = 32;

// A heterogeneous job starts only when all its components can, so the worst decides. It tells most of an array too.
auto rank_of(const WaitAnswer& answer) {
  const WaitCause cause = answer.main.cause;
  const bool is_vague =
      cause == WaitCause::priority || cause == WaitCause::not_yet_scheduled || cause == WaitCause::unknown;
  return std::tuple(cause != WaitCause::not_pending, answer.waiting == Waiting::futile, !is_vague,
                    cause != WaitCause::resources, answer.waiting, answer.state == "RUNNING", answer.main.nodes.size());
}

}  // namespace

WaitAnswer explain(const Cluster& cluster, std::span<const Job* const> jobs, Number now) {
  if (jobs.size() == 1) return explain_one(cluster, *jobs[0], now);

  std::vector<std::vector<const Job*>> groups;
  std::map<std::string, std::size_t> index;
  for (const Job* job : jobs) {
    const std::string likeness =
        contains(job->id, "+") ? job->id : job->state + ' ' + (job->is_pending() ? job->reason : "");
    const auto [entry, is_new] = index.emplace(likeness, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(job);
  }
  std::stable_partition(groups.begin(), groups.end(), [](const auto& group) { return group[0]->is_pending(); });

  std::vector<WaitAnswer> answers;
  std::vector<JobPart> parts;
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostParts))) {
    const WaitAnswer& answer = answers.emplace_back(explain_one(cluster, *group[0], now));
    parts.push_back({answer.job, std::ssize(group), answer.state, answer.reason, answer.main.cause});
  }
  WaitAnswer worst = std::move(*std::ranges::max_element(answers, {}, rank_of));
  worst.parts = std::move(parts);
  if (groups.size() > kMostParts)
    worst.unchecked.push_back({"parts", fmt::format("{} more of the job's parts", groups.size() - kMostParts)});
  return worst;
}

}  // namespace gpuward::why_job
