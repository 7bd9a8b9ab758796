// Which nodes there are, and whether a partition leads to those with GPUs.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

// Slurm pairs these lists with the nodes' names. One value may stand for all.
void check_addresses(const Entry& entry, std::size_t nodes, Roster& roster, LintLog& log) {
  for (const char* key : {"NodeAddr", "NodeHostname", "BcastAddr"}) {
    const Text list = entry.line->value(key);
    if (!list) continue;
    const std::size_t count = roster.expand(*list).value_or(std::vector<std::string>{}).size();
    if (count <= 1 || count == nodes) continue;
    log.broken("slurm-node-list", *entry.line,
               fmt::format("{} has {} names for {}, so Slurm exits", key, count,
                           counted(static_cast<std::int64_t>(nodes), "node")),
               "Give one for each node, in the same order.");
  }
}

void check_partition_names(const ClusterView& cluster, LintLog& log) {
  std::set<std::string> names;
  for (const Entry& partition : cluster.partitions) {
    if (names.insert(partition.name()).second) continue;
    log.broken("slurm-conf-repeated", *partition.line,
               fmt::format("Partition {} is defined twice, so slurmctld exits", partition.name()),
               "Give each partition one PartitionName line.");
  }
}

void check_partitions(const ClusterView& cluster, Roster& roster, const std::string& only, LintLog& log) {
  std::vector<bool> is_reached(roster.nodes().size());
  for (const Entry& partition : cluster.partitions) {
    const std::string list = partition.value("Nodes").value_or("");
    const auto members = roster.members_of(list);
    if (contains(list, "{")) return log.skip("partitions", "a Nodes= list calls a function, such as feature{...}");
    if (!members) {
      log.broken("slurm-node-list", partition.source_of("Nodes"), members.error().message,
                 "Write it as in Nodes=gpu[01-04,07].");
      continue;
    }
    if (!members->unknown.empty()) {
      log.broken("slurm-node-list", partition.source_of("Nodes"),
                 fmt::format("No NodeName line defines {}, so slurmctld exits", some_hosts(members->unknown)),
                 "Define them, or take them out of Nodes=.");
    }
    for (const std::size_t node : members->nodes) is_reached[node] = true;
  }

  std::vector<std::string> stranded;
  const Entry* at = nullptr;
  bool some_are_reached = false;
  for (std::size_t i = 0; i < is_reached.size(); ++i) {
    const auto& [name, entry] = roster.nodes()[i];
    if ((!only.empty() && name != only) || !promises_gpus(*entry)) continue;
    some_are_reached = some_are_reached || is_reached[i];
    if (is_reached[i]) continue;
    stranded.push_back(name);
    at = at != nullptr ? at : entry;
  }
  if (at == nullptr) return;
  // Beside others that work, these may be login nodes.
  log.add(some_are_reached ? Severity::info : Severity::critical, "slurm-node-list", *at->line,
          fmt::format("No partition holds {}, so no job can have the GPUs there", some_hosts(stranded)),
          fmt::format("Add to a partition's Nodes=, or write:\nPartitionName=gpu Nodes={}", some_hosts(stranded)));
}

}  // namespace

bool promises_gpus(const Entry& node) {
  return std::ranges::any_of(parse_gres_items(node.value("Gres").value_or("")),
                             [](const GresItem& item) { return same_word(item.name, "gpu") && item.count != 0; });
}

Roster check_roster(const ClusterView& cluster, const std::string& only, LintLog& log) {
  Roster roster;
  for (const Entry& entry : cluster.nodes) {
    const std::size_t before = roster.nodes().size();
    const auto taken = roster.add(entry);
    if (!taken) {
      log.broken("slurm-node-list", *entry.line, taken.error().message, "Write it as in NodeName=gpu[01-04,07].");
    } else if (!taken->empty()) {
      log.broken("slurm-node-list", *entry.line, fmt::format("{} is defined twice, so Slurm exits", some_hosts(*taken)),
                 "Give each node one NodeName line.");
    } else {
      check_addresses(entry, roster.nodes().size() - before, roster, log);
    }
  }
  check_partition_names(cluster, log);
  roster.add_node_sets(cluster.conf.slurm);
  if (!cluster.is_fragment) check_partitions(cluster, roster, only, log);

  const bool has_dynamic_nodes = cluster.conf.slurm.value("MaxNodeCount").has_value();
  if (!only.empty() && !roster.find(only)) {
    if (has_dynamic_nodes) {
      log.skip(only, "no NodeName line defines it; a dynamic node gets its settings from slurmd --conf");
    } else {
      log.broken("slurm-node-list", whole_file(cluster.conf.slurm),
                 fmt::format("No NodeName line defines {}, so its slurmd exits", only),
                 "Add the line that gpuward slurm gres prints on that node.");
    }
  } else if (cluster.nodes.empty() && !has_dynamic_nodes) {
    log.add(cluster.is_fragment ? Severity::warning : Severity::critical, "slurm-node-list",
            whole_file(cluster.conf.slurm), "slurm.conf defines no node",
            "Add the line that gpuward slurm gres prints on each kind of node.");
  }
  return roster;
}

}  // namespace gpuward::slurm_conf
