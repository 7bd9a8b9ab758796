#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/workload.h"
#include "slurm/tools.h"

// The jobs on one node. Only jobs_on_node() makes the controller list the whole queue.

namespace gpuward {

struct NodeJob {
  enum class State { not_here, running, ended };

  Workload workload;
  State state = State::not_here;
  double started_at = 0;
  double ended_at = 0;
  Text first_node;
  Text admin_comment;
  std::optional<std::vector<std::int64_t>> gpus;  // positions among the node's GPUs; nothing if Slurm does not say
};

// From `scontrol -d show job`, with times in seconds. Nothing unless exactly one sound record is that of `id`, which is
// a number or a SLUID.
std::optional<NodeJob> parse_node_job(std::string_view text, std::string_view id, std::string_view node);

// A job that the controller does not know is not here.
Result<NodeJob> ask_about_job(const SlurmTools& tools, const std::string& id, std::string_view node);

// How many of the node's GPUs are given out, with Slurm's own words for which.
struct GpusInUse {
  std::int64_t count = 0;
  std::string text;
};
Result<GpusInUse> ask_gpus_in_use(const SlurmTools& tools, const std::string& node);

Result<std::vector<std::string>> jobs_on_node(const SlurmTools& tools, const std::string& node);

// One process of each step, by job. This asks only the node's own daemons.
std::map<std::string, std::vector<std::int64_t>> ask_step_processes(const SlurmTools& tools, const std::string& node);

// SlurmdSpoolDir, where each running step has a socket.
std::string spool_folder_of(const std::string& slurm_conf_path, const std::string& node, const std::string& host);

struct LocalStep {
  std::string job;
  std::string mark;  // different for each step, and for each time that it is started

  auto operator<=>(const LocalStep&) const = default;
};
std::vector<LocalStep> list_local_steps(const std::string& spool_folder, const std::string& node);

}  // namespace gpuward
