// A batch job's time limit.

#include <algorithm>

#include "base/text.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

constexpr std::int64_t kExampleSeconds = 7200;

std::int64_t max_time_of(const Entry& partition) {
  return parse_time_limit(partition.value("MaxTime").value_or("")).value_or(kNoTimeLimit);
}

void warn_of_none(const JobView& job, LintLog& log) {
  const Text usual = job.partitions.empty() ? Text() : job.partitions.front().value("DefaultTime");
  std::int64_t example = kExampleSeconds;
  for (const Entry& partition : job.partitions) {
    if (max_time_of(partition) > 0) example = std::min(example, max_time_of(partition));
  }
  log.warn("batch-time-limit", job.whole,
           usual
               ? fmt::format("The script has no --time, so the job is stopped after the partition's DefaultTime of {}",
                             *usual)
               : "The script has no --time, so the job gets the partition's limit and seldom fits a backfill gap",
           fmt::format("Give a little more than it needs, as in:\n#SBATCH --time={:02}:{:02}:{:02}", example / 3600,
                       example / 60 % 60, example % 60));
}

std::int64_t least_time(const JobView& job, std::int64_t limit, LintLog& log) {
  const Directive* least = job.find("time-min");
  if (least == nullptr) return limit;
  const Number seconds = parse_time_limit(least->value);
  // Slurm compares whole minutes, rounded up.
  if (seconds && (*seconds + 59) / 60 <= (limit + 59) / 60) return *seconds;
  log.broken("batch-time-limit", least->at, fmt::format("sbatch refuses --time-min={}", least->value),
             "Write it like --time, and no longer than that.");
  return limit;
}

}  // namespace

void check_time(const JobView& job, LintLog& log) {
  const Directive* time = job.find("time");
  if (time == nullptr) return warn_of_none(job, log);
  const Number seconds = parse_time_limit(time->value);
  if (!seconds)
    return log.broken("batch-time-limit", time->at, fmt::format("sbatch refuses the time '{}'", time->value),
                      "Write MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS.");
  const std::int64_t limit = *seconds == 0 ? kNoTimeLimit : *seconds;
  const std::int64_t needed = least_time(job, limit, log);
  const auto allows = [&](const Entry& partition) { return needed <= max_time_of(partition); };
  if (!job.partitions.empty() && std::ranges::none_of(job.partitions, allows)) {
    // A QOS can lift the partition's limit, and slurm.conf does not show that.
    const std::string most = job.partitions.front().value("MaxTime").value_or("");
    log.add(job.find("qos") != nullptr ? Severity::warning : Severity::critical, "batch-time-limit", time->at,
            fmt::format("--time={} exceeds the MaxTime of {} in partition {}, so the job never starts", time->value,
                        most, job.partitions.front().name()),
            write_line("#SBATCH --time=" + most));
  } else if (needed == kNoTimeLimit) {
    log.warn("batch-time-limit", time->at, "The job has no time limit, so it never fits a backfill gap",
             "Give a little more than it needs.");
  } else if (std::ranges::count(time->value, ':') == 1 && !contains(time->value, "-")) {
    log.note("batch-time-limit", time->at, fmt::format("--time={} is minutes and seconds", time->value),
             fmt::format("If hours were meant, write:\n#SBATCH --time={}:00", time->value));
  }
}

}  // namespace gpuward::slurm_conf
