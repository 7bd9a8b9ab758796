// A batch script as a whole: its form, its components and their partitions.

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
  const std::vector<Entry>& all = job.cluster->partitions;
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

// A component of a heterogeneous job takes these from the one before it.
void pass_on_limits(std::vector<std::vector<Directive>>& components) {
  for (std::size_t i = 1; i < components.size(); ++i) {
    for (const char* option : {"time", "time-min", "qos"}) {
      if (const Directive* earlier = find_directive(components[i - 1], option))
        components[i].insert(components[i].begin(), *earlier);
    }
  }
}

}  // namespace

std::string JobView::partition_names() const {
  std::vector<std::string> names;
  names.reserve(partitions.size());
  for (const Entry& partition : partitions) names.push_back(partition.name());
  return join(names, ",");
}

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
  BatchScript script = parse_batch_script(path, plain->text);
  if (script.components.size() > kMostComponents)
    return fail("{}: it has more than {} components", path, kMostComponents);
  pass_on_limits(script.components);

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
    JobView job{directives, whole, release, cluster ? &*cluster : nullptr, size_of_job(directives)};
    if (cluster) find_partitions(job, roster, log);
    check_options(job, log);
    asks_for_gpus = check_gpu_request(job, log) || asks_for_gpus;
    check_gpu_counts(job, log);
    check_fit(job, roster, log);
    may_have_gpus = may_have_gpus || job.nodes.empty() || job.find("partition") == nullptr ||
                    std::ranges::any_of(job.nodes, [](const Entry* node) { return promises_gpus(*node); });
    check_time(job, log);
    if (&directives == &script.components.front()) check_output(job, log);
  }
  if (!asks_for_gpus) {
    log.add(may_have_gpus ? Severity::warning : Severity::info, "batch-gpu-request", whole,
            "The script has no --gres or --gpus, so the job gets no GPU", write_line("#SBATCH --gres=gpu:1"));
  }
  return log.report(path);
}

}  // namespace gpuward::slurm_conf
