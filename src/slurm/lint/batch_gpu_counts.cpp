// Whether a batch script's counts of GPUs, nodes and tasks agree with each other.

#include <algorithm>

#include "base/text.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

// Slurm compares only the counts of one type. 0 if there is none.
std::int64_t count_of_type(const JobView& job, std::string_view option, const std::string& type) {
  for (const GresItem& item : request_in(job, option)) {
    if (item.name == "gpu" && item.type == type) return item.count.value_or(0);
  }
  return 0;
}

// Why a total cannot be shared out; empty if it can.
std::string conflict(const JobView& job, const std::string& type, std::int64_t total) {
  const JobSize& size = job.size;
  if (total < size.min_nodes.value_or(0))
    return fmt::format("each of its {} nodes needs a GPU", size.min_nodes.value_or(0));
  const bool has_both = job.find("gres") != nullptr && job.find("gpus-per-node") != nullptr;
  const std::int64_t per_node =
      has_both ? 0 : std::max(count_of_type(job, "gres", type), count_of_type(job, "gpus-per-node", type));
  if (per_node > 0 && total % per_node != 0) return fmt::format("it is no multiple of the {} for each node", per_node);
  if (per_node > 0 &&
      (total / per_node < size.min_nodes.value_or(1) || total / per_node > size.max_nodes.value_or(total)))
    return fmt::format("at {} for each node it makes {}, unlike --nodes", per_node, counted(total / per_node, "node"));
  const std::int64_t per_task = count_of_type(job, "gpus-per-task", type);
  if (per_task > 0 && total % per_task != 0) return fmt::format("it is no multiple of the {} for each task", per_task);
  if (per_task > 0 && size.tasks && size.tasks != total / per_task)
    return fmt::format("at {} for each task it makes {}, unlike --ntasks", per_task, counted(total / per_task, "task"));
  return "";
}

void check_total(const JobView& job, LintLog& log) {
  const Directive* gpus = job.find("gpus");
  const std::vector<GresItem> items = request_in(job, "gpus");
  if (gpus == nullptr || items.size() != 1 || items[0].count <= 0) return;
  const std::string why = conflict(job, items[0].type, items[0].count.value_or(0));
  if (why.empty()) return;
  log.broken("batch-gpu-request", gpus->at, fmt::format("sbatch refuses --gpus={}: {}", gpus->value, why),
             "--gpus counts the GPUs of the whole job. Correct it, or ask only for each node or task.");
}

void check_tasks_per_gpu(const JobView& job, LintLog& log) {
  const Directive* directive = job.find("ntasks-per-gpu");
  const Number each = job.count("ntasks-per-gpu");
  if (directive == nullptr || !each || job.find("gres") != nullptr ||
      std::ranges::any_of(job.directives, [](const Directive& other) { return other.option.starts_with("gpus"); }))
    return;
  if (job.find("ntasks") == nullptr && job.find("nodes") == nullptr && job.find("nodelist") == nullptr) {
    log.broken("batch-gpu-request", directive->at, "sbatch refuses --ntasks-per-gpu without a count of GPUs or tasks",
               write_line("#SBATCH --gpus=1"));
  } else if (job.size.tasks.value_or(0) % *each != 0) {
    log.broken("batch-gpu-request", directive->at, "sbatch refuses an --ntasks that is no multiple of --ntasks-per-gpu",
               "Change one of them.");
  }
}

}  // namespace

void check_gpu_counts(const JobView& job, LintLog& log) {
  check_total(job, log);
  check_tasks_per_gpu(job, log);
}

}  // namespace gpuward::slurm_conf
