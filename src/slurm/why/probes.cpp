#include "slurm/why/probes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "base/time.h"
#include "slurm/why/limit_kinds.h"
#include "slurm/why/reasons.h"

namespace gpuward::why_job {
namespace {

std::string id_for_commands(const Job& job) {
  return shell_word(contains(job.id, "[") ? job.family : job.id);
}

Hindrance limit_obstacle(const Job& job, const LimitReason& reason) {
  using Rule = LimitKind::Rule;
  const Rule rule = reason.kind->rule;
  const bool is_own = rule == Rule::most || rule == Rule::least;
  const std::string owner = reason.of_qos ? "QOS " + job.qos : "account " + job.account;
  return {
      .cause = reason.of_qos ? WaitCause::qos_limit : WaitCause::association_limit,
      .waiting = is_own                 ? Waiting::futile
                 : rule == Rule::shared ? Waiting::helps
                                        : Waiting::may_help,
      .summary = fmt::format("The limit {} on {} holds it back, in its {} or {}", reason.kind->name, reason.noun,
                             trim(owner), reason.of_qos ? "its partition's QOS" : "one above it"),
      .fix = fmt::format("{} To see the limit, run: scontrol show assoc_mgr flags={}",
                         is_own                 ? "Change the request, or have the limit changed."
                         : rule == Rule::shared ? "Wait for other jobs to end, unless it alone is over the limit."
                                                : "Ask for less, or have the allowance raised.",
                         reason.of_qos ? "qos" : "assoc"),
  };
}

}  // namespace

void Inquiry::lacks(std::string_view what, std::string_view missing, std::string_view command) const {
  const bool is_explained = std::ranges::find(cluster.gaps, what, &Unchecked::what) != cluster.gaps.end();
  if (is_explained) return;
  add_once(unchecked,
           Unchecked{std::string(what),
                     cluster.is_live ? fmt::format("Slurm did not show {}", missing)
                                     : fmt::format("the input lacks {}; add the output of {}", missing, command)});
}

std::string Inquiry::id() const {
  return id_for_commands(job);
}

std::string Inquiry::when(std::int64_t time) const {
  if (!now || time <= *now) return time_text(time);
  return fmt::format("{} ({} {}{})", time_text(time), cluster.is_live ? "in" : "then",
                     format_duration(Seconds(static_cast<double>(time - *now))), cluster.is_live ? "" : " away");
}

std::string Inquiry::progress_of(const Job& other) const {
  if (other.is_pending()) return fmt::format("Job {} is itself pending, for the reason {}", other.id, other.reason);
  if (other.is_active())
    return fmt::format("Job {} is {}{}", other.id, other.state, other.end ? ", and ends by " + when(*other.end) : "");
  return fmt::format("Job {} ended as {}{}", other.id, other.state,
                     other.exit_code.empty() ? "" : ", with exit code " + other.exit_code);
}

Hindrance stated_obstacle(const Job& job) {
  if (const auto limit = parse_limit_reason(job.reason)) return limit_obstacle(job, *limit);
  const Reason* reason = find_reason(job.reason);
  if (reason == nullptr) {
    return {.summary = job.reason.empty() ? "The input gives no reason"
                                          : fmt::format("gpuward does not know the reason '{}'", job.reason),
            .fix = "Look for the job in slurmctld's log."};
  }
  return {.cause = reason->cause,
          .waiting = reason->waiting,
          .summary = std::string(reason->meaning),
          .fix = replace_all(reason->fix, "{id}", id_for_commands(job))};
}

}  // namespace gpuward::why_job
