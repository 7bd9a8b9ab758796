#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/wait_answer.h"
#include "slurm/why/cluster.h"

// Slurm shows only the first obstacle that it met. Each probe looks for one kind of obstacle in the cluster's state,
// whatever Slurm's reason is.

namespace gpuward::why_job {

constexpr std::size_t kMostPartitions = 16;  // of one job

struct Inquiry {
  const Cluster& cluster;
  const Job& job;
  Number now;
  WaitCause stated = WaitCause::unknown;  // by Slurm's reason
  std::vector<Unchecked>& unchecked;

  // Notes that `what` is missing, and for saved output, the command that shows it.
  void lacks(std::string_view what, std::string_view missing, std::string_view command) const;

  // The job as scontrol update takes it.
  [[nodiscard]] std::string id() const;

  // "2026-01-05T09:30:00 (in 25 min)"
  [[nodiscard]] std::string when(std::int64_t time) const;

  // "Job 7 is running, and ends by ..."
  [[nodiscard]] std::string progress_of(const Job& other) const;
};

struct Findings {
  std::vector<Hindrance> obstacles;

  // How the nodes stand, for an answer that is about nodes or the queue.
  std::vector<std::string> node_notes;
  std::vector<NodesInTheWay> nodes_out;
  bool has_nodes = false;  // enough nodes were seen to be in service
};

// One of the job's partitions. The record may be missing.
struct Place {
  std::string_view name;
  const Partition* partition = nullptr;
};

void probe_schedule(const Inquiry& inquiry, Findings& findings);  // holds, times, the reservation, the array's limit
void probe_dependencies(const Inquiry& inquiry, Findings& findings);
void probe_licences(const Inquiry& inquiry, Findings& findings);
void probe_partition(const Inquiry& inquiry, const Place& place, Findings& findings);
void probe_limits(const Inquiry& inquiry, const Place& place, Findings& findings);
void probe_nodes(const Inquiry& inquiry, const Place& place, Findings& findings);

// Adds to a job that waits its turn: who is ahead, and who holds the nodes planned for it.
void describe_queue(const Inquiry& inquiry, Hindrance& obstacle);

// What the reason says with nothing else known.
Hindrance stated_obstacle(const Job& job);

struct Dependency {
  std::string_view type;  // "afterok"
  std::string_view job;   // empty for singleton
  Number minutes;         // of "after:7+10"
  bool has_failed = false;
};
std::vector<Dependency> parse_dependencies(std::string_view text);

}  // namespace gpuward::why_job
