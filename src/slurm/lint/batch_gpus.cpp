// A batch script's GPU request, against the nodes that could serve it.

#include <algorithm>
#include <array>
#include <numeric>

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

// The most that the request could get, from nodes with these counts in falling order.
std::int64_t most_available(const std::vector<std::int64_t>& counts, std::string_view nodes, bool is_for_whole_job) {
  const std::int64_t fewest = std::max<std::int64_t>(parse_integer(nodes.substr(0, nodes.find('-'))).value_or(1), 1);
  if (fewest > std::ssize(counts)) return 0;
  if (!is_for_whole_job) return counts[fewest - 1];
  const std::int64_t most = parse_integer(after(nodes, "-").value_or(nodes)).value_or(std::ssize(counts));
  return std::accumulate(counts.begin(), counts.begin() + std::clamp(most, fewest, std::ssize(counts)),
                         std::int64_t{0});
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
  const Directive* nodes = job.find("nodes");
  const std::string range = nodes != nullptr ? nodes->value : "";
  const std::int64_t available = most_available(counts, range, directive.option == "gpus");
  if (available >= item.count) return;

  std::vector<std::string> names;
  names.reserve(job.partitions.size());
  for (const Entry& partition : job.partitions) names.push_back(partition.name());
  std::string fix = "Name a type that they have, or another partition with --partition.";
  if (counts.front() > 0) fix = available > 0 ? fmt::format("Ask for at most {}.", available) : "Ask for fewer nodes.";
  log.broken("batch-gpu-request", directive.at,
             fmt::format("sbatch refuses {}{}: partition {} has {}, with {}", spell({item}),
                         range.empty() ? "" : " with --nodes=" + range, join(names, ","),
                         counted(std::ssize(counts), "node"), join(offers, " or ")),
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
  return asks;
}

}  // namespace gpuward::slurm_conf
