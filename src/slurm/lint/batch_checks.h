#pragma once

#include <vector>

#include "slurm/conf/batch_script.h"
#include "slurm/conf/job_size.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {

// One component of a job, and where it may run.
struct JobView {
  const std::vector<Directive>& directives;
  ConfLine whole;  // for what the script lacks
  Release release;
  const ClusterView* cluster = nullptr;
  JobSize size;
  std::vector<Entry> partitions;    // none without a configuration
  std::vector<const Entry*> nodes;  // of those partitions, one for each node

  [[nodiscard]] const Directive* find(std::string_view option) const { return find_directive(directives, option); }
  [[nodiscard]] Number count(std::string_view option) const { return count_in(directives, option); }
  [[nodiscard]] std::string partition_names() const;
};

void check_options(const JobView& job, LintLog& log);
bool check_gpu_request(const JobView& job, LintLog& log);  // false if it has none
void check_gpu_counts(const JobView& job, LintLog& log);
void check_fit(const JobView& job, Roster& roster, LintLog& log);
void check_time(const JobView& job, LintLog& log);
void check_output(const JobView& job, LintLog& log);

// What an option such as --gres or --gpus asks for. Nothing if the script lacks it.
std::vector<GresItem> request_in(const JobView& job, std::string_view option);

}  // namespace gpuward::slurm_conf
