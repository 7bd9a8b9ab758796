#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/workload.h"

// Questions about the stored records, and their answers.

namespace gpuward {

// A record in one line. Its means and its peak are those of one GPU.
struct JobRow {
  Workload workload;
  double started_at = 0;
  Decimal ended_at;
  double elapsed_s = 0;
  std::int64_t gpus = 0;
  double gpu_s = 0;
  Decimal wasted_s;
  Decimal energy_j;
  Decimal utilization;
  Decimal sm_activity;
  Decimal memory_mib;
  Decimal peak_memory_mib;
  double gap_s = 0;
  bool is_estimate = false;
  std::string diagnoses;  // their ids, with spaces between
};

struct JobGroup {
  Text key;
  std::int64_t jobs = 0;
  double gpu_s = 0;
  Decimal wasted_s;
  Decimal energy_j;
};

enum class JobGrouping { user, account, partition, name, kind, name_space, owner, group };
constexpr auto names_of(JobGrouping /*unused*/) {
  return std::to_array<std::string_view>(
      {"user", "account", "partition", "name", "kind", "namespace", "owner", "group"});
}

enum class JobOrder { wasted, gpu_hours, energy, start };
constexpr auto names_of(JobOrder /*unused*/) {
  return std::to_array<std::string_view>({"wasted", "gpu-hours", "energy", "start"});
}

struct JobQuery {
  Number owner;                            // nobody else's records are seen
  std::vector<std::string> owners_groups;  // but those of these lab groups' containers; never sent
  Text id;  // of one workload, with "@N" for its Nth run; of the rest, only `kind` and `name_space` then count
  std::optional<WorkloadKind> kind;
  Text user;  // a name or a number
  Text account;
  Text name_space;
  Decimal since;
  Decimal until;
  Flag running;
  std::optional<JobGrouping> grouping;
  JobOrder order = JobOrder::wasted;
  Number limit;
  std::int64_t offset = 0;
};

struct JobAnswer {
  JobGroup total;  // of all that match, whatever the limit
  std::int64_t group_count = 0;
  std::vector<JobGroup> groups;
  std::vector<JobRow> rows;  // for an id: all its runs from the first, or an array's tasks

  std::optional<JobRecord> record;
  std::int64_t run = 0;  // which of `rows` that is, from 1
  std::vector<JobRow> steps;

  Text node;
  Decimal as_of;
  Text problem;  // why the records may be behind
};

using JobRowSink = std::function<void(const JobRow&)>;

// Something worth saying about how a workload used its GPUs.
struct Diagnosis {
  std::string id;
  std::string summary;
  std::vector<std::string> evidence;
  std::string advice;
};

}  // namespace gpuward
