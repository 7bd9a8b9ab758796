#pragma once

#include <vector>

#include "slurm/conf/batch_script.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {

// One component of a job, and where it may run.
struct JobView {
  const std::vector<Directive>& directives;
  ConfLine whole;  // for what the script lacks
  Release release;
  const ClusterView* cluster = nullptr;
  std::vector<Entry> partitions;    // none without a configuration
  std::vector<const Entry*> nodes;  // of those partitions, one for each node

  [[nodiscard]] const Directive* find(std::string_view option) const { return find_directive(directives, option); }
};

bool check_gpu_request(const JobView& job, LintLog& log);  // false if it has none
void check_output(const JobView& job, LintLog& log);

}  // namespace gpuward::slurm_conf
