#pragma once

#include <functional>

#include "cli/cluster_options.h"
#include "model/node_outcome.h"
#include "remedy/scheduler.h"

// The subcommands of `node`, and what they share.

namespace gpuward {

Command node_accept_command();
Command node_drain_command();
Command node_resume_command();
Command node_maintain_command();
Command node_list_command();
Command node_freeze_command(bool freezes);

// Which nodes of which scheduler.
struct FleetOptions {
  std::string nodes;
  std::string selector;
  std::string scheduler;
  ClusterOptions cluster;
  bool evicts = false;

  [[nodiscard]] bool name_nodes() const { return !nodes.empty() || !selector.empty(); }
  [[nodiscard]] std::vector<Option> with_scheduler(std::vector<Option> options);
  [[nodiscard]] std::vector<Option> with_nodes(std::vector<Option> options);  // and the scheduler
};

struct Fleet {
  const Config& config;
  Scheduler& scheduler;
  bool is_kubernetes = false;
  std::vector<NodeState> all;
  std::vector<std::string> named;  // each once, and all known to the scheduler
};

// Reads the configuration, the host list and the scheduler's nodes, and returns the exit status of `act` or of the
// error. Nothing is done if any name is wrong.
int with_fleet(const CommonOptions& common, const FleetOptions& options, const std::function<int(Fleet&)>& act);

// Returns the exit status for the worst of them.
int print_outcomes(const std::vector<NodeOutcome>& outcomes, const CommonOptions& common);

}  // namespace gpuward
