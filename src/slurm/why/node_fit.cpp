#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "slurm/why/node_survey.h"

namespace gpuward::why_job {
namespace {

// A node that is powered down is not among them: Slurm starts it for a job.
constexpr auto kOutOfService =
    std::to_array<std::string_view>({"DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL", "ERROR", "FUTURE", "UNKNOWN",
                                     "INVALID_REG", "NOT_RESPONDING", "REBOOT_ISSUED"});

bool is_out_of_service(const Node& node) {
  if (node.state.empty()) return !node.reason.empty();  // sinfo -R lists only such nodes
  const bool is_asleep = node.is("POWERED_DOWN") || node.is("POWERING_UP") || node.is("POWERING_DOWN");
  return std::ranges::any_of(
      kOutOfService, [&](std::string_view flag) { return node.is(flag) && !(is_asleep && flag == "NOT_RESPONDING"); });
}

std::string gres_text(const Node& node, const std::string& name) {
  std::vector<std::string> parts;
  for (const Amount& each : node.gres.value_or(Amounts{})) {
    if (each.name == name) parts.push_back(amount_text(each));
  }
  return parts.empty() ? "no " + std::string(name == "gpu" ? "GPUs" : name) : join(parts, " and ");
}

std::string why_unfit(const Job& job, const Request& request, const Partition* partition, const Node& node) {
  if (node.features && !job.features.empty() && !has_features(*node.features, job.features))
    return fmt::format("lacks the features {}", job.features);
  for (const Amount& wanted : request.gres_per_node) {
    if (node.gres && count_of(*node.gres, wanted.name, wanted.type) < wanted.count)
      return fmt::format("has {}, and it needs {} a node", gres_text(node, wanted.name), amount_text(wanted));
  }
  if (node.cpus && *node.cpus < request.cpus_per_node)
    return fmt::format("has {}, and it needs {} a node", counted(*node.cpus, "CPU"), request.cpus_per_node);
  if (partition != nullptr && partition->max_cpus_per_node && *partition->max_cpus_per_node < request.cpus_per_node)
    return fmt::format("gives this partition {} (MaxCPUsPerNode), and it needs {}",
                       counted(*partition->max_cpus_per_node, "CPU"), request.cpus_per_node);
  if (node.memory && *node.memory < request.memory_per_node)
    return fmt::format("has {} of memory, and it needs {} a node", mib_text(*node.memory),
                       mib_text(request.memory_per_node));
  if (node.disk && job.disk_per_node > node.disk)
    return fmt::format("has {} of TmpDisk, and it needs {}", mib_text(*node.disk),
                       mib_text(job.disk_per_node.value_or(0)));
  return "";
}

std::string why_busy(const Job& job, const Request& request, const Node& node) {
  for (const Amount& wanted : request.gres_per_node) {
    if (!node.gres || !node.gres_used) break;
    const std::int64_t all = count_of(*node.gres, wanted.name, wanted.type);
    const std::int64_t free = std::max<std::int64_t>(all - count_of(*node.gres_used, wanted.name, wanted.type), 0);
    if (free < wanted.count)
      return fmt::format("has {} of {} free", free, amount_text({wanted.name, wanted.type, all}));
  }
  if (node.cpus && node.cpus_used && *node.cpus - *node.cpus_used < request.cpus_per_node)
    return fmt::format("has {} of {} free", *node.cpus - *node.cpus_used, counted(*node.cpus, "CPU"));
  if (node.memory && node.memory_used > 0) {
    const std::int64_t free = *node.memory - node.memory_used.value_or(0);
    if (free < request.memory_per_node) return fmt::format("has {} of {} free", mib_text(free), mib_text(*node.memory));
    if (job.memory_per_node == 0 && request.memory_per_node == 0)
      return "has some memory in use, and a job that names no --mem takes it all";
  }
  if (job.exclusive && (node.is("MIXED") || node.is("ALLOCATED"))) return "runs other jobs, and it needs whole nodes";
  if (node.is("ALLOCATED") && !node.cpus_used) return "is fully allocated";
  if (node.is("COMPLETING")) return "is cleaning up after a job";
  return node.is("POWERING_DOWN") ? "is powering down" : "";
}

}  // namespace

void judge_node(const Job& job, const Request& request, const Partition* partition, Candidate& candidate) {
  const Node& node = *candidate.node;
  candidate.why = why_unfit(job, request, partition, node);
  // A node that failed to register may show only what is left of its hardware.
  if (!candidate.why.empty() && !node.is("INVALID_REG")) {
    candidate.fit = Fit::unfit;
  } else if (is_out_of_service(node)) {
    candidate.fit = Fit::out_of_service;
  } else if (candidate.is_reserved) {
    candidate.fit = Fit::reserved;
  } else {
    candidate.why = why_busy(job, request, node);
    candidate.fit = candidate.why.empty() ? Fit::free : Fit::busy;
  }
}

}  // namespace gpuward::why_job
