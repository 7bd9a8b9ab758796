#include <fmt/core.h>

#include "base/text.h"
#include "slurm/why/probes.h"
#include "slurm/why/request.h"

namespace gpuward::why_job {
namespace {

// ", such as long", for the first other open partition that passes.
std::string other_partition(const Inquiry& inquiry, const Place& place, const auto& passes) {
  for (const auto& [name, partition] : inquiry.cluster.partitions) {
    if (name != place.name && partition.state == "UP" && passes(partition)) return fmt::format(", such as {}", name);
  }
  return "";
}

// A QOS can be flagged to exceed its partition's limits, and scontrol does not show that. Slurm checks those limits
// before it lets a job queue, so a job in the queue has passed them.
void add_exceeded(const Inquiry& inquiry, Hindrance found, Findings& findings) {
  const bool may_be_exempt = !inquiry.job.qos.empty() && inquiry.stated != found.cause;
  const bool has_passed = inquiry.stated == WaitCause::priority || inquiry.stated == WaitCause::resources;
  if (may_be_exempt && has_passed && !contains(inquiry.job.partitions, ",")) return;
  found.waiting = Waiting::futile;
  found.certain = !may_be_exempt;
  findings.obstacles.push_back(std::move(found));
}

void probe_time(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const Number asked = inquiry.job.least_minutes();
  const Number most = place.partition->max_time;
  if (!asked || !most || *asked <= *most) return;
  const auto allows = [&](const Partition& other) { return !other.max_time || other.max_time >= asked; };
  add_exceeded(
      inquiry,
      {.cause = WaitCause::partition_time_limit,
       .summary = fmt::format("It asks for {}, and partition {} allows at most {} (MaxTime)", minutes_text(*asked),
                              place.name, minutes_text(*most)),
       .fix = fmt::format("Move it to a partition that allows as much{}, or run: scontrol update jobid={} timelimit={}",
                          other_partition(inquiry, place, allows), inquiry.id(), minutes_text(*most)),
       .limit = LimitMet{"MaxTime", fmt::format("partition {}", place.name), "minutes", *most, {}, asked}},
      findings);
}

void probe_size(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const Job& job = inquiry.job;
  const Partition& partition = *place.partition;
  if (!job.min_nodes) return;
  const std::int64_t asked = *job.min_nodes;
  const auto exceeded = [&](const char* limit, std::string_view words, std::int64_t value) {
    return Hindrance{.cause = WaitCause::partition_node_limit,
                     .waiting = Waiting::futile,
                     .summary = fmt::format("It asks for {}, and partition {} {} {} ({})", counted(asked, "node"),
                                            place.name, words, value, limit),
                     .fix = fmt::format("Submit it with --nodes={}, or to another partition.", value),
                     .limit = LimitMet{limit, fmt::format("partition {}", place.name), "node", value, {}, asked}};
  };
  const bool is_stated = inquiry.stated == WaitCause::partition_node_limit;
  if (partition.max_nodes && asked > *partition.max_nodes &&
      partition.max_nodes <= partition.total_nodes.value_or(kHuge)) {
    add_exceeded(inquiry, exceeded("MaxNodes", "allows at most", *partition.max_nodes), findings);
  } else if (partition.total_nodes && asked > *partition.total_nodes) {
    findings.obstacles.push_back(exceeded("TotalNodes", "has only", *partition.total_nodes));
  } else if (partition.min_nodes && job.max_nodes.value_or(is_stated ? asked : kHuge) < *partition.min_nodes) {
    add_exceeded(inquiry, exceeded("MinNodes", "takes no fewer than", *partition.min_nodes), findings);
  }
}

void probe_memory(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const Number own = place.partition->max_memory_per_node;
  const std::int64_t most = own.value_or(parse_mib(inquiry.cluster.setting("MaxMemPerNode")).value_or(0));
  const std::int64_t asked = Request(inquiry.job).memory_per_node;
  if (most == 0 || asked <= most) return;
  const std::string owner = own ? fmt::format("partition {}", place.name) : "the cluster";
  findings.obstacles.push_back(
      {.cause = WaitCause::memory_limit,
       .waiting = Waiting::futile,
       .summary = fmt::format("It asks for {} a node, and {} allows at most {} (MaxMemPerNode)", mib_text(asked), owner,
                              mib_text(most)),
       .fix = fmt::format("If it can do with that, run: scontrol update jobid={} minmemorynode={}", inquiry.id(), most),
       .limit = LimitMet{"MaxMemPerNode", owner, "mem", most, {}, asked}});
}

void probe_access(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const Job& job = inquiry.job;
  const Partition& partition = *place.partition;
  const auto refuse = [&](std::string summary, std::string_view key) {
    findings.obstacles.push_back(
        {.cause = WaitCause::partition_access,
         .waiting = Waiting::futile,
         .summary = std::move(summary),
         .fix =
             fmt::format("Move it to another partition, or run: scontrol update jobid={} {}=NAME", inquiry.id(), key)});
  };
  const auto check = [&](std::string_view what, const std::string& own, const std::string& allowed,
                         const std::string& denied) {
    if (own.empty()) return;
    // An account is also allowed through its parent, so the list alone does not show that it is barred.
    const bool list_decides = what == "QOS" || inquiry.stated == WaitCause::partition_access;
    if (list_decides && !allowed.empty() && allowed != "ALL" && !list_holds(allowed, own))
      refuse(fmt::format("Its {} is {}, and partition {} allows only {}", what, own, place.name, allowed),
             to_lower(what));
    if (list_holds(denied, own))
      refuse(fmt::format("Partition {} denies its {}, {}", place.name, what, own), to_lower(what));
  };
  check("QOS", job.qos, partition.allow_qos, partition.deny_qos);
  check("account", job.account, partition.allow_accounts, partition.deny_accounts);
  if (partition.needs_reservation && job.reservation.empty() && !job.origin.is_row)
    refuse(fmt::format("Partition {} takes only jobs with a reservation (ReqResv)", place.name), "reservation");
}

}  // namespace

void probe_partition(const Inquiry& inquiry, const Place& place, Findings& findings) {
  if (place.partition == nullptr || place.partition->origin.is_row)
    inquiry.lacks("partitions", fmt::format("the nodes and limits of partition {}", place.name),
                  "scontrol show partition");
  if (place.partition == nullptr) return;

  // A partition in the state DRAIN takes no new jobs, but starts those that it has.
  if (const std::string& state = place.partition->state; state == "DOWN" || state == "INACTIVE") {
    findings.obstacles.push_back(
        {.cause = WaitCause::partition_down,
         .waiting = Waiting::futile,
         .summary = fmt::format("Partition {} is {}, and starts no jobs", place.name, state),
         .fix = fmt::format(
             "Move it to an open partition{}, with scontrol update jobid={} partition=NAME. Or an administrator "
             "can run: scontrol update partitionname={} state=up",
             other_partition(inquiry, place, [](const Partition&) { return true; }), inquiry.id(),
             shell_word(place.name))});
  }
  probe_time(inquiry, place, findings);
  probe_size(inquiry, place, findings);
  probe_memory(inquiry, place, findings);
  probe_access(inquiry, place, findings);
}

}  // namespace gpuward::why_job
