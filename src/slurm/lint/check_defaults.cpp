// The CPUs and memory that a GPU job gets if it names none, against the nodes of each partition.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "slurm/conf/keys.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

// The first that is set holds.
constexpr auto kCpuDefaults = std::to_array<std::string_view>({"DefCpuPerGPU"});
constexpr auto kMemoryDefaults = std::to_array<std::string_view>({"DefMemPerGPU", "DefMemPerNode", "DefMemPerCPU"});

struct Default {
  const ConfLine* line = nullptr;
  std::string_view key;
  std::int64_t value = 0;
};

// The most that any of its GPU nodes has.
struct GpuPartition {
  Entry entry;
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
};

Default default_in(const ConfFile& slurm, const Entry& partition, std::span<const std::string_view> keys) {
  for (const bool is_own : {true, false}) {
    for (const std::string_view key : keys) {
      const ConfLine* line = is_own ? &partition.source_of(key) : slurm.last(key);
      if (const Text value = line != nullptr ? line->value(key) : Text())
        return {line, key, parse_integer(*value).value_or(0)};
    }
  }
  return {};
}

std::vector<GpuPartition> gpu_partitions(const ClusterView& cluster, Roster& roster) {
  std::vector<GpuPartition> sizes;  // of each NodeName line, which many partitions may share
  sizes.reserve(cluster.nodes.size());
  for (const Entry& node : cluster.nodes)
    sizes.push_back(promises_gpus(node) ? GpuPartition{{}, cpus_of(node), memory_of(node)} : GpuPartition{});
  std::vector<GpuPartition> found;
  for (const Entry& entry : cluster.partitions) {
    GpuPartition partition{entry};
    const auto members = roster.members_of(entry.value("Nodes").value_or("")).value_or(Roster::Members{});
    for (const std::size_t member : members.nodes) {
      const GpuPartition& size = sizes[roster.nodes()[member].entry - cluster.nodes.data()];
      partition.cpus = std::max(partition.cpus, size.cpus);
      partition.memory = std::max(partition.memory, size.memory);
    }
    if (partition.cpus > 0 && members.unknown.empty() && !roster.is_exhausted()) found.push_back(std::move(partition));
  }
  return found;
}

bool counts_memory(const ConfFile& slurm, const Entry& partition) {
  const Text whole = slurm.value("SelectTypeParameters");
  return contains(to_lower(partition.value("SelectTypeParameters").value_or(whole.value_or(""))), "memory");
}

}  // namespace

void check_defaults(const ClusterView& cluster, Roster& roster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  if (select_type(cluster) != "cons_tres") return;
  const std::vector<GpuPartition> partitions = gpu_partitions(cluster, roster);
  for (const GpuPartition& partition : std::span(partitions).first(std::min(partitions.size(), kMostSettings))) {
    const Entry& entry = partition.entry;
    const bool is_main = partitions.size() == 1 || parse_flag(entry.value("Default").value_or("no")) == true;
    const auto check = [&](const Default& given, std::int64_t most, std::string_view unit) {
      if (given.line == nullptr || given.value <= most) return;
      log.add(is_main && !cluster.may_serve_more() ? Severity::critical : Severity::warning, "slurm-conf-setting",
              *given.line,
              fmt::format("{}={} exceeds the {} {} of the largest GPU node in partition {}, so Slurm refuses a job "
                          "that asks only for a GPU",
                          given.key, given.value, most, unit, entry.name()),
              "Lower it to a share of the node, or correct the NodeName line.");
    };
    check(default_in(slurm, entry, kCpuDefaults), partition.cpus, "CPUs");
    // The cluster's DefMemPerGPU may win over a partition's other defaults.
    const Default per_gpu = default_in(slurm, entry, std::span(kMemoryDefaults).first(1));
    if (counts_memory(slurm, entry) && (per_gpu.value == 0 || per_gpu.value > partition.memory))
      check(default_in(slurm, entry, kMemoryDefaults), partition.memory, "MiB");
  }
}

}  // namespace gpuward::slurm_conf
