#include "slurm/hook_job.h"

#include "base/environment.h"
#include "base/text.h"
#include "sources/processes.h"

namespace gpuward {

HookJob read_hook_job() {
  // MIG devices come as UUIDs, and only in this variable.
  const std::string visible = environment_variable("CUDA_VISIBLE_DEVICES").value_or("");
  const bool has_uuids = visible.starts_with("GPU-") || contains(visible, "MIG-");
  return {.id = environment_variable("SLURM_JOB_ID").value_or(""),
          .sluid = environment_variable("SLURM_JOB_SLUID").value_or(""),
          .uid = parse_integer(environment_variable("SLURM_JOB_UID").value_or("")),
          .gpus = has_uuids || (!visible.empty() && is_digit(visible.front()))
                      ? visible
                      : environment_variable("SLURM_JOB_GPUS").value_or("")};
}

bool is_in_slurm_hook() {
  const Text context = environment_variable("SLURM_SCRIPT_CONTEXT");
  return context == "prolog_slurmd" || context == "epilog_slurmd";
}

bool is_process_of(const HookJob& job, const std::string& root, std::int64_t pid) {
  if (job.id.empty()) return false;
  const auto place = read_cgroup_place(root, pid);
  if (place && place->owner.kind == WorkloadKind::slurm)
    return place->owner.id == job.id || place->owner.id == job.sluid;
  return job.uid && keyed_number(read_process_file(root, pid, "status"), "Uid:") == job.uid &&
         read_process_variable(root, pid, "SLURM_JOB_ID") == job.id;
}

}  // namespace gpuward
