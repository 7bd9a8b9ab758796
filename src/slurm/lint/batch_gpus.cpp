// A batch script's GPU request, against the nodes that could serve it.

#include <algorithm>
#include <array>
#include <set>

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
    {"gpus-per-task", false, "ntasks ntasks-per-node tasks-per-node gpus"},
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

void check_against_nodes(const JobView& job, const Directive& directive, const GresItem& item, LintLog& log) {
  // --gpus is for the whole job, and so can be spread over as many nodes as --nodes allows.
  std::int64_t most_nodes = 1;
  if (directive.option == "gpus") {
    const Directive* nodes = job.find("nodes");
    const std::string range = nodes != nullptr ? nodes->value : "";
    most_nodes = parse_integer(after(range, "-").value_or(range)).value_or(std::ssize(job.nodes));
  }
  std::vector<std::int64_t> counts;
  std::set<std::string> offers;
  const Entry* previous = nullptr;
  for (const Entry* node : job.nodes) {
    const bool is_new = std::exchange(previous, node) != node;
    counts.push_back(is_new ? std::min<std::int64_t>(count_on(*node, item), std::int64_t{1} << 44) : counts.back());
    if (is_new && node->value("Gres") && offers.size() < 8) offers.insert(node->value("Gres").value_or(""));
  }
  std::ranges::sort(counts, std::greater{});
  std::int64_t available = 0;
  for (std::int64_t i = 0; i < std::min(most_nodes, std::ssize(counts)); ++i) available += counts[i];
  if (available >= item.count) return;

  std::vector<std::string> names;
  for (const Entry& partition : job.partitions) names.push_back(partition.name());
  const std::string offered = offers.empty() ? "no GRES" : join(std::vector(offers.begin(), offers.end()), " or ");
  log.broken(
      "batch-gpu-request", directive.at,
      fmt::format("sbatch refuses {}: the nodes of partition {} have {}", spell({item}), join(names, ","), offered),
      available > 0 ? fmt::format("Ask for at most {}, or for more nodes with --gpus-per-node.", available)
                    : "Name a type that they have, or another partition with --partition.");
}

void check_option(const JobView& job, const GpuOption& option, const Directive& directive, LintLog& log) {
  const auto needed = split_words(option.needs);
  if (!needed.empty() && std::ranges::none_of(needed, [&](std::string_view name) { return job.find(name) != nullptr; }))
    log.broken("batch-gpu-request", directive.at,
               fmt::format("sbatch refuses --{} without --{}", option.name, needed[0]),
               write_line(fmt::format("#SBATCH --{}=1", needed[0])));
  if (job.cluster != nullptr && option.name != "gres" && option.name.starts_with("gpus") &&
      select_type(*job.cluster) != "cons_tres" && !job.cluster->is_fragment) {
    log.broken("batch-gpu-request", directive.at,
               fmt::format("sbatch refuses --{} without select/cons_tres", option.name),
               write_line("#SBATCH --gres=gpu:" + directive.value));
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
