#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

// Why a job waits. Times are the cluster's wall clock, as "2026-01-05T09:30:00"; an empty text is an unknown one.

namespace gpuward {

enum class WaitCause {
  unknown,
  not_pending,
  not_yet_scheduled,
  priority,
  resources,
  dependency,
  dependency_never_satisfied,
  begin_time,
  deadline,
  held_by_user,
  held_by_admin,
  held_after_failure,
  array_task_limit,
  licenses,
  reservation,
  reservation_unusable,
  partition_down,
  partition_time_limit,
  partition_node_limit,
  partition_access,
  memory_limit,
  nodes_unavailable,
  nodes_reserved,
  request_unsatisfiable,
  qos_limit,
  association_limit,
  invalid_account,
  invalid_qos,
  burst_buffer,
  starting,
  cluster_limit,
};

constexpr auto names_of(WaitCause /*tag*/) {
  return std::to_array<std::string_view>({"unknown",
                                          "not-pending",
                                          "not-yet-scheduled",
                                          "priority",
                                          "resources",
                                          "dependency",
                                          "dependency-never-satisfied",
                                          "begin-time",
                                          "deadline",
                                          "held-by-user",
                                          "held-by-admin",
                                          "held-after-failure",
                                          "array-task-limit",
                                          "licenses",
                                          "reservation",
                                          "reservation-unusable",
                                          "partition-down",
                                          "partition-time-limit",
                                          "partition-node-limit",
                                          "partition-access",
                                          "memory-limit",
                                          "nodes-unavailable",
                                          "nodes-reserved",
                                          "request-unsatisfiable",
                                          "qos-limit",
                                          "association-limit",
                                          "invalid-account",
                                          "invalid-qos",
                                          "burst-buffer",
                                          "starting",
                                          "cluster-limit"});
}

// Whether waiting helps, from best to worst.
enum class Waiting { helps, may_help, futile };

struct LimitMet {
  std::string name;      // as sacctmgr or slurm.conf spells it
  std::string owner;     // "QOS normal", "partition gpu"
  std::string resource;  // "gres/gpu", "minutes"; memory is in MiB
  std::int64_t value = 0;
  std::optional<std::int64_t> used;
  std::optional<std::int64_t> requested;
};

struct NodesInTheWay {
  std::string names;  // a host list
  std::string state;
  std::string reason;
};

struct JobInTheWay {
  std::string id;
  std::string state;
};

struct Hindrance {
  WaitCause cause = WaitCause::unknown;
  Waiting waiting = Waiting::may_help;
  std::string summary;
  std::string fix;
  std::vector<std::string> details;
  bool certain = true;  // false if it rests on something that was not seen
  std::optional<LimitMet> limit;
  std::vector<NodesInTheWay> nodes;
  std::vector<JobInTheWay> jobs;
};

// Tasks of an array that are alike, or one component of a heterogeneous job.
struct JobPart {
  std::string id;
  std::int64_t records = 1;
  std::string state;
  std::string reason;
  WaitCause cause = WaitCause::unknown;
};

struct WaitAnswer {
  std::string job;
  std::string name;
  std::string user;
  std::string partition;
  std::string state;
  std::string reason;  // the scheduler's own
  std::string request;
  std::string as_of;
  std::string expected_start;
  std::string expected_nodes;
  Hindrance main;
  std::vector<Hindrance> also;
  Waiting waiting = Waiting::may_help;  // with all obstacles counted
  std::vector<JobPart> parts;
  std::vector<Unchecked> unchecked;

  [[nodiscard]] int exit_status() const {
    if (main.cause == WaitCause::not_pending) return 0;
    if (waiting == Waiting::futile) return 2;
    return main.cause == WaitCause::unknown ? 3 : 1;
  }
};

}  // namespace gpuward
