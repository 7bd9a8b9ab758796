// What a batch script asks of nodes apart from GPUs: their number, names, features, CPUs and memory.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "slurm/lint/batch_checks.h"
#include "slurm/why/request.h"

namespace gpuward::slurm_conf {
namespace {

using Kinds = std::set<const Entry*>;  // the NodeName lines of the job's nodes

void refuse(const JobView& job, const Directive& directive, std::string_view why, std::string fix, LintLog& log,
            bool is_sure = true) {
  is_sure = is_sure && !job.cluster->may_serve_more();
  log.add(is_sure ? Severity::critical : Severity::warning, "batch-gpu-request", directive.at,
          fmt::format("Slurm {} --{}={}: {}", is_sure ? "runs no job with" : "may refuse", directive.option,
                      directive.value, why),
          std::move(fix));
}

void check_node_count(const JobView& job, LintLog& log) {
  const Directive* nodes = job.find("nodes");
  const auto is_over = [&](const Entry& partition) {
    return job.size.min_nodes > partition.number("MaxNodes").value_or(kLargestOption);
  };
  const auto is_under = [&](const Entry& partition) {
    return job.size.max_nodes.value_or(kLargestOption) < partition.number("MinNodes");
  };
  if (nodes == nullptr ||
      !std::ranges::all_of(job.partitions, [&](auto& each) { return is_over(each) || is_under(each); }))
    return;
  const Entry& first = job.partitions.front();
  const char* key = is_over(first) ? "MaxNodes" : "MinNodes";
  // A QOS can lift the partition's limit, and slurm.conf does not show that.
  refuse(job, *nodes, fmt::format("partition {} has {}={}", first.name(), key, first.value(key).value_or("")),
         write_line("#SBATCH --nodes=" + first.value(key).value_or("")), log, job.find("qos") == nullptr);
}

void check_names(const JobView& job, std::string_view option, Roster& roster, LintLog& log) {
  const Directive* directive = job.find(option);
  // With a slash, it names a file.
  if (directive == nullptr || directive->value.find_first_of("/{") != std::string::npos) return;
  const auto members = roster.members_of(directive->value);
  if (!members || members->unknown.empty() || same_word(directive->value, "none")) return;
  refuse(job, *directive, fmt::format("slurm.conf has no node {}", some_hosts(members->unknown)),
         "Name nodes that sinfo -N lists.", log, option == "nodelist" || job.release <= kOldestKnown);
}

// The first name in a constraint that no node of the cluster has.
std::string unknown_feature(const ClusterView& cluster, std::string constraint) {
  std::set<std::string, std::less<>> known;
  for (const Entry& node : cluster.nodes) {
    const std::string features = features_of(node);
    for (const std::string_view feature : split(features, ',')) known.emplace(feature);
  }
  std::ranges::replace_if(
      constraint, [](char c) { return std::string_view("&|,()[]").find(c) != std::string_view::npos; }, ' ');
  for (const std::string_view term : split_words(constraint)) {
    const std::string_view name = term.substr(0, term.find('*'));
    if (!name.empty() && !known.contains(name)) return std::string(name);
  }
  return "";
}

void check_features(const JobView& job, std::string_view option, const Kinds& kinds, LintLog& log) {
  const Directive* directive = job.find(option);
  if (directive == nullptr || directive->value.empty()) return;
  // Such a plugin gives nodes features that slurm.conf lacks.
  const bool is_sure = job.cluster->conf.slurm.list("NodeFeaturesPlugins").empty();
  const bool is_needed = option == "constraint";
  const std::string fix = "Name features that sinfo -o '%P %f' lists.";
  const auto meets = [&](const Entry* node) { return why_job::has_features(features_of(*node), directive->value); };
  if (const std::string unknown = unknown_feature(*job.cluster, directive->value); !unknown.empty()) {
    refuse(job, *directive, "no node has the feature " + unknown, fix, log, is_sure && is_needed);
  } else if (is_needed && std::ranges::none_of(kinds, meets)) {
    refuse(job, *directive, fmt::format("no node of partition {} meets it", job.partition_names()), fix, log, is_sure);
  }
}

std::int64_t gpus_per_node(const JobView& job) {
  const std::string_view option = job.find("gpus-per-node") != nullptr ? "gpus-per-node" : "gres";
  return std::clamp<std::int64_t>(total_of(items_named(request_in(job, option), "gpu")), 1, kLargestOption);
}

void check_room(const JobView& job, const Kinds& kinds, LintLog& log) {
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  for (const Entry* node : kinds) {
    cpus = std::max(cpus, cpus_of(*node));
    memory = std::max(memory, memory_of(*node));
  }
  const auto check = [&](std::string_view option, std::int64_t times, std::int64_t most, std::string_view unit) {
    const Directive* directive = job.find(option);
    if (directive == nullptr) return;
    const std::int64_t asked =
        times * (unit == "MiB" ? parse_option_mib(directive->value) : job.count(option)).value_or(0);
    if (asked <= most) return;
    refuse(job, *directive,
           fmt::format("it needs {} {} on one node, and the largest of partition {} has {}", asked, unit,
                       job.partition_names(), most),
           "Ask for less, or for another partition with --partition.", log);
  };
  if (job.find("overcommit") == nullptr)
    check("cpus-per-task", job.size.tasks ? 1 : job.size.tasks_per_node.value_or(1), cpus, "CPUs");
  check("cpus-per-gpu", gpus_per_node(job), cpus, "CPUs");
  check("mincpus", 1, cpus, "CPUs");
  check("mem", 1, memory, "MiB");
  check("mem-per-cpu", 1, memory, "MiB");
}

}  // namespace

void check_fit(const JobView& job, Roster& roster, LintLog& log) {
  if (job.nodes.empty()) return;
  const Kinds kinds(job.nodes.begin(), job.nodes.end());
  check_node_count(job, log);
  for (const char* option : {"nodelist", "exclude"}) check_names(job, option, roster, log);
  for (const char* option : {"constraint", "prefer"}) check_features(job, option, kinds, log);
  check_room(job, kinds, log);
}

}  // namespace gpuward::slurm_conf
