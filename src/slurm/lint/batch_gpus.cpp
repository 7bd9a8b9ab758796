// A batch script's GPU request, against the nodes that could serve it.

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

struct GpuOption {
  std::string_view name;
  bool names_resource;     // "gpu:a100:2", where the others take "a100:2"
  std::string_view needs;  // one of these options beside it
};

constexpr auto kGpuOptions = std::to_array<GpuOption>({
    {"gres", true},
    {"tres-per-task", true},
    {"gpus", false},
    {"gpus-per-node", false},
    {"gpus-per-socket", false, "sockets-per-node extra-node-info"},
    {"gpus-per-task", false, "ntasks ntasks-per-node tasks-per-node nodes gpus"},
});

std::vector<GresItem> items_of(const GpuOption& option, const Directive& directive) {
  if (option.names_resource) {
    const std::string list = replace_all(replace_all(directive.value, "gres/", ""), "gres:", "");
    std::vector<GresItem> items = parse_gres_items(replace_all(list, "=", ":"));
    if (option.name != "gres")
      std::erase_if(items, [](const GresItem& item) { return item.name == "cpu" || item.name.starts_with("license"); });
    std::erase_if(items, [](const GresItem& item) { return item.name == "none"; });
    return items;
  }
  return parse_gres_items("gpu:" + replace_all(directive.value, ",", ",gpu:"));
}

std::int64_t count_on(const Entry& node, const GresItem& wanted) {
  std::vector<GresItem> items = items_named(parse_gres_items(node.value("Gres").value_or("")), wanted.name);
  std::erase_if(items, [&](const GresItem& item) { return !wanted.type.empty() && item.type != wanted.type; });
  return total_of(items);
}

// Of one resource. Where Slurm is free to choose, these are lower bounds.
struct Demand {
  std::int64_t per_node = 0;
  std::int64_t in_all = 0;
  std::int64_t unit = 1;  // a task's share comes from one node
};

Demand demand_of(const JobView& job, std::string_view option, std::int64_t count) {
  if (option == "gpus" || option == "ntasks-per-gpu") return {.in_all = count};
  if (!option.ends_with("per-task") || count == 0) return {.per_node = count};
  const std::int64_t each = std::min(count, kLargestOption);
  // Beside --ntasks, later releases may take --ntasks-per-node as a ceiling.
  const bool fills_nodes = !job.size.tasks || job.release <= kOldestKnown;
  return {each * (fills_nodes ? job.size.tasks_per_node.value_or(1) : 1), each * job.size.tasks.value_or(0), each};
}

// A QOS can lift the partition's limit.
std::int64_t most_nodes(const JobView& job) {
  std::int64_t allowed = job.find("qos") != nullptr ? kLargestOption : 1;
  for (const Entry& partition : job.partitions)
    allowed = std::max(allowed, partition.number("MaxNodes").value_or(kLargestOption));
  return std::min(allowed, job.size.max_nodes.value_or(kLargestOption));
}

// How to cure a demand that nodes with these counts, in falling order, cannot meet. Empty if they can.
std::string cure(const JobView& job, const Demand& demand, const std::vector<std::int64_t>& counts) {
  const std::int64_t fewest = job.size.min_nodes.value_or(1);
  if (counts.front() == 0 && (demand.per_node > 0 || demand.in_all > 0))
    return "Name a type that they have, or another partition with --partition.";
  if (fewest > std::ssize(counts) || (counts[fewest - 1] == 0 && demand.per_node > 0)) return "Ask for fewer nodes.";
  if (counts[fewest - 1] < demand.per_node) return fmt::format("Ask for at most {} a node.", counts[fewest - 1]);
  const std::int64_t nodes = std::clamp(most_nodes(job), fewest, std::ssize(counts));
  std::int64_t available = 0;
  for (const std::int64_t count : std::span(counts).first(nodes)) available += count - count % demand.unit;
  if (available >= demand.in_all) return "";
  return fmt::format("It needs {} in all, and can have {} on {}. Ask for less.", demand.in_all, available,
                     counted(nodes, "node"));
}

void check_against_nodes(const JobView& job, const Directive& directive, const GresItem& item, LintLog& log) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 44;  // so that all the nodes can be added up
  constexpr std::size_t kMostShown = 8;
  std::vector<std::int64_t> counts;
  std::vector<std::string> offers;
  const Entry* previous = nullptr;
  for (const Entry* node : job.nodes) {
    const bool is_new = std::exchange(previous, node) != node;
    counts.push_back(is_new ? std::min(count_on(*node, item), kLargest) : counts.back());
    if (is_new && offers.size() < kMostShown) add_once(offers, node->value("Gres").value_or("no GRES"));
  }
  std::ranges::sort(counts, std::greater{});
  const std::string fix = cure(job, demand_of(job, directive.option, item.count.value_or(0)), counts);
  if (fix.empty()) return;

  const bool is_per_task = directive.option.ends_with("per-task");
  std::string beside;
  for (const char* option : {"nodes", "ntasks", "ntasks-per-node"}) {
    const Directive* other = job.find(option);
    if (other != nullptr && (is_per_task || other->option == "nodes"))
      beside += fmt::format("{} --{}={}", beside.empty() ? " with" : "", option, other->value);
  }
  log.broken(
      "batch-gpu-request", directive.at,
      fmt::format("sbatch refuses {}{}{}: partition {} has {}, with {}", spell({item}), is_per_task ? " a task" : "",
                  beside, job.partition_names(), counted(std::ssize(counts), "node"), join(offers, " or ")),
      fix);
}

void check_option(const JobView& job, const GpuOption& option, const Directive& directive, LintLog& log) {
  const auto needed = split_words(option.needs);
  if (!needed.empty() && std::ranges::none_of(needed, [&](std::string_view name) { return job.find(name) != nullptr; }))
    log.broken("batch-gpu-request", directive.at,
               fmt::format("sbatch refuses --{} without --{}", option.name, needed[0]),
               write_line(fmt::format("#SBATCH --{}=1", needed[0])));
  if (job.cluster != nullptr && option.name.starts_with("gpus") && select_type(*job.cluster) != "cons_tres" &&
      !job.cluster->is_fragment) {
    log.broken("batch-gpu-request", directive.at,
               fmt::format("sbatch refuses --{} without select/cons_tres", option.name),
               write_line("#SBATCH --gres=gpu:" + directive.value));
  }
  if (option.name == "gres" && job.release <= kOldestKnown && contains(directive.value, "gres/")) {
    log.broken("batch-gpu-request", directive.at, "This Slurm refuses gres/ in --gres",
               write_line("#SBATCH --gres=" + replace_all(directive.value, "gres/", "")));
  }
  for (const GresItem& item : items_of(option, directive)) {
    if (!item.count || contains(directive.value, "$")) {
      log.broken("batch-gpu-request", directive.at,
                 fmt::format("sbatch refuses '{}', which has no plain count", directive.value),
                 "Write a number. Variables are not expanded in #SBATCH lines.");
    } else if (job.cluster != nullptr
                   ? !holds(job.cluster->gres_types, item.name)
                   : item.name != "gpu" && (same_word(item.name, "gpu") || same_word(item.name, "gpus"))) {
      log.broken("batch-gpu-request", directive.at,
                 fmt::format("sbatch refuses the resource {}, which is not in GresTypes", item.name),
                 item.name == "gpu" ? write_in("slurm.conf", "GresTypes=gpu")
                                    : write_line("#SBATCH --gres=" + spell({{"gpu", item.type, item.count}})));
    } else if (!job.nodes.empty()) {
      check_against_nodes(job, directive, item, log);
    }
  }
}

}  // namespace

std::vector<GresItem> request_in(const JobView& job, std::string_view option) {
  const Directive* directive = job.find(option);
  for (const GpuOption& known : kGpuOptions) {
    if (directive != nullptr && known.name == option) return items_of(known, *directive);
  }
  return {};
}

bool check_gpu_request(const JobView& job, LintLog& log) {
  bool asks = false;
  for (const GpuOption& option : kGpuOptions) {
    const Directive* directive = job.find(option.name);
    if (directive == nullptr) continue;
    check_option(job, option, *directive, log);
    for (const GresItem& item : items_of(option, *directive))
      asks = asks || (item.count != 0 &&
                      (to_lower(item.name).starts_with("gpu") || item.name == "mps" || item.name == "shard"));
  }
  // By itself, this option asks for as many GPUs as the tasks need.
  const Directive* sharing = job.find("ntasks-per-gpu");
  const Number each = job.count("ntasks-per-gpu");
  if (!asks && sharing != nullptr && each && !job.nodes.empty())
    check_against_nodes(job, *sharing, {"gpu", "", job.size.tasks.value_or(0) / *each}, log);
  return asks || sharing != nullptr;
}

}  // namespace gpuward::slurm_conf
