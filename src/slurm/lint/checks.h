#pragma once

#include <string>
#include <vector>

#include "slurm/conf/gres_records.h"
#include "slurm/conf/roster.h"
#include "slurm/lint/lint.h"
#include "slurm/lint/lint_log.h"

namespace gpuward::slurm_conf {

struct ClusterView {
  const Configuration& conf;
  Release release;
  std::vector<Entry> nodes;
  std::vector<Entry> partitions;
  std::vector<std::string> gres_types;
  bool has_gpus = false;
  bool is_fragment = false;  // some lines for slurm.conf, and not the whole file

  // A plugin may change a job, or nodes may join that slurm.conf does not show.
  [[nodiscard]] bool may_serve_more() const;
};
ClusterView view_of(const Configuration& conf, Release release);

// Nodes that both files configure alike.
struct NodeView {
  const ClusterView& cluster;
  const Entry& entry;
  std::vector<GresItem> promised;
  NodeGres gres;
  const Machine& machine;
  bool is_singled_out = false;  // the user named this node or gave its hardware, so gres.conf is its own

  [[nodiscard]] const ConfLine& gres_line() const { return entry.source_of("Gres"); }
  [[nodiscard]] bool detects() const;  // AutoDetect is on, and this release knows its value

  // The line that sets Gres=, with these items in place of those of that name.
  [[nodiscard]] std::string promising(std::string_view name, const std::vector<GresItem>& items) const;
};

// The files as text. Returns false if Slurm would not get as far as the meaning of slurm.conf and gres.conf.
bool check_syntax(const ClusterView& cluster, LintLog& log);

// The cluster as a whole.
void check_values(const ClusterView& cluster, LintLog& log);
void check_settings(const ClusterView& cluster, LintLog& log);
void check_defaults(const ClusterView& cluster, Roster& roster, LintLog& log);  // of jobs, in each partition
std::string select_type(const ClusterView& cluster);                            // "cons_tres"
Roster check_roster(const ClusterView& cluster, const std::string& only, LintLog& log);
bool promises_gpus(const Entry& node);

// Each node.
void check_size(const NodeView& node, LintLog& log);
void check_items(const NodeView& node, LintLog& log);    // of Gres=
bool check_records(const NodeView& node, LintLog& log);  // false if slurmd stops at them
void check_counts(const NodeView& node, LintLog& log);
void check_topology(const NodeView& node, const Match& gpus, LintLog& log);
void check_devices(const NodeView& node, LintLog& log);
void check_against_gpus(const NodeView& node, const Match& gpus, LintLog& log);

// Whether slurmd's AutoDetect can work, where that can be seen.
bool lacks_nvml_plugin(const NodeView& node);

constexpr std::string_view kRegenerate = "Write gres.conf anew on the node with gpuward slurm gres.";

}  // namespace gpuward::slurm_conf
