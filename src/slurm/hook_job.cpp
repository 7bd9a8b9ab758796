#include "slurm/hook_job.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"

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
  constexpr std::size_t kLargestFile = std::size_t{8} << 20;
  const auto read = [&](std::string_view name) {
    return read_file(fmt::format("{}/proc/{}/{}", root, pid, name), kLargestFile).value_or("");
  };
  if (job.id.empty()) return false;
  if (const std::string cgroup = read("cgroup"); contains(cgroup, "/step_")) {
    return contains(cgroup, fmt::format("/job_{}/", job.id)) ||
           (!job.sluid.empty() && contains(cgroup, fmt::format("/{}/", job.sluid)));
  }
  const std::string status = read("status");
  std::string_view uids = after(status, "\nUid:").value_or("");
  take_spaces(uids);
  return job.uid && take_unsigned(uids) == job.uid && holds(split(read("environ"), '\0'), "SLURM_JOB_ID=" + job.id);
}

}  // namespace gpuward
