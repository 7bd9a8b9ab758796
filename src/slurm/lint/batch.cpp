// A batch script as a whole: its form, its partitions and its time limit.

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/keys.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

constexpr std::size_t kMostComponents = 128;  // Slurm's own limit

void check_form(const std::string& path, const PlainText& script, bool has_crlf, LintLog& log) {
  std::string_view rest = script.text;
  const ConfLine first{path, 1, std::string(take_line(rest))};
  if (!script.was.empty()) {
    log.broken("batch-syntax", first, fmt::format("The file {}, so sbatch refuses it", script.was),
               "Save it as plain UTF-8 with no byte order mark.");
  } else if (has_crlf) {
    log.broken("batch-syntax", first, "The file has DOS line ends, so sbatch refuses it", "Convert it with dos2unix.");
  }
  if (!script.text.starts_with("#!"))
    log.broken("batch-syntax", first, "sbatch refuses a script that does not start with #!",
               "As the first line, write:\n#!/bin/bash");
}

void find_partitions(JobView& job, Roster& roster, LintLog& log) {
  const std::vector<Entry> all = entries_of(job.cluster->conf.slurm, "PartitionName");
  if (const Directive* chosen = job.find("partition")) {
    const auto names = split(chosen->value, ',');
    for (const std::string_view name : std::span(names).first(std::min(names.size(), kMostComponents))) {
      if (const auto found = std::ranges::find(all, name, &Entry::name); found != all.end()) {
        job.partitions.push_back(*found);
      } else if (!all.empty()) {
        std::vector<std::string_view> known;
        known.reserve(all.size());
        for (const Entry& partition : all) known.emplace_back(partition.name());
        log.broken("batch-syntax", chosen->at,
                   fmt::format("sbatch refuses the partition {}, which slurm.conf does not have", name),
                   fmt::format("The nearest is {}.", nearest(name, known)));
      }
    }
  } else if (job.cluster->conf.slurm.value("JobSubmitPlugins")) {
    log.skip("partition", "the script names none, and a job_submit plugin may choose one");
  } else {
    for (const Entry& partition : all) {
      if (parse_flag(partition.value("Default").value_or("no")) == true) job.partitions = {partition};
    }
    if (job.partitions.empty() && !all.empty())
      log.broken("batch-syntax", job.whole, "The script names no partition, and slurm.conf has no default one",
                 write_line("#SBATCH --partition=" + all.front().name()));
  }
  std::vector<std::size_t> members;
  for (const Entry& partition : job.partitions)
    append(members, roster.members_of(partition.value("Nodes").value_or("")).value_or(Roster::Members{}).nodes);
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  for (const std::size_t member : members) job.nodes.push_back(roster.nodes()[member].entry);
}

void check_time(const JobView& job, LintLog& log) {
  const Directive* time = job.find("time");
  if (time == nullptr) {
    const Text usual = job.partitions.empty() ? Text() : job.partitions.front().value("DefaultTime");
    return log.warn(
        "batch-time-limit", job.whole,
        usual ? fmt::format("The script has no --time, so the job is stopped after the partition's DefaultTime of {}",
                            *usual)
              : "The script has no --time, so the job gets the partition's limit and seldom fits a backfill gap",
        "Give a little more than it needs, as in:\n#SBATCH --time=02:00:00");
  }
  const Number seconds = parse_time_limit(time->value);
  if (!seconds)
    return log.broken("batch-time-limit", time->at, fmt::format("sbatch refuses the time '{}'", time->value),
                      "Write MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS.");
  const std::int64_t limit = *seconds == 0 ? kNoTimeLimit : *seconds;
  const Directive* least = job.find("time-min");
  const std::int64_t needed = least != nullptr ? parse_time_limit(least->value).value_or(limit) : limit;
  const auto allows = [&](const Entry& partition) {
    return needed <= parse_time_limit(partition.value("MaxTime").value_or("")).value_or(kNoTimeLimit);
  };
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

}  // namespace

Result<NodeReport> lint_batch_script(const std::string& path, std::string bytes, const Configuration* conf,
                                     Release release) {
  const bool has_crlf = contains(bytes, "\r\n");
  // A script may print in colour.
  std::ranges::replace(bytes.begin() + static_cast<std::ptrdiff_t>(bytes.starts_with("#!") ? 0 : bytes.size()),
                       bytes.end(), '\x1b', '?');
  const auto plain = as_plain_text(std::move(bytes));
  if (!plain) return fail("{}: {}", path, plain.error().message);
  if (plain->text.size() > kLargestScriptMib << 20)
    return fail("{}: it is larger than {} MiB", path, kLargestScriptMib);
  if (!plain->text.starts_with("#!") && !contains(plain->text, "#SBATCH"))
    return fail("{}: it is no batch script, and no folder or .conf file of Slurm's", path);
  const BatchScript script = parse_batch_script(path, plain->text);
  if (script.components.size() > kMostComponents)
    return fail("{}: it has more than {} components", path, kMostComponents);

  LintLog log;
  check_form(path, *plain, has_crlf, log);
  for (const auto& [kind, at, what, fix] : script.faults)
    log.add(kind == BatchScript::Fault::Kind::refused ? Severity::critical : Severity::warning, "batch-syntax", at,
            what, fix);

  const std::optional<ClusterView> cluster = conf != nullptr ? std::optional(view_of(*conf, release)) : std::nullopt;
  Roster roster;
  if (cluster) {
    LintLog of_the_configuration;
    roster = check_roster(*cluster, "", of_the_configuration);
  } else {
    log.skip("partitions and nodes", "there is no slurm.conf; give its folder too");
  }
  const ConfLine whole{.file = path, .text = "(no such line)"};
  bool asks_for_gpus = false;
  bool may_have_gpus = false;
  for (const std::vector<Directive>& directives : script.components) {
    JobView job{directives, whole, release, cluster ? &*cluster : nullptr};
    if (cluster) find_partitions(job, roster, log);
    asks_for_gpus = check_gpu_request(job, log) || asks_for_gpus;
    may_have_gpus = may_have_gpus || job.nodes.empty() || job.find("partition") == nullptr ||
                    std::ranges::any_of(job.nodes, [](const Entry* node) { return promises_gpus(*node); });
    if (&directives != &script.components.front()) continue;
    check_time(job, log);
    check_output(job, log);
  }
  if (!asks_for_gpus) {
    log.add(may_have_gpus ? Severity::warning : Severity::info, "batch-gpu-request", whole,
            "The script has no --gres or --gpus, so the job gets no GPU", write_line("#SBATCH --gres=gpu:1"));
  }
  return log.report(path);
}

}  // namespace gpuward::slurm_conf
