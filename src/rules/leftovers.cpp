#include <fmt/core.h>

#include <algorithm>

#include "rules/rules.h"

namespace gpuward {

void judge_leftovers(const NodeView& view, Findings& findings) {
  for (const Leftover& leftover : view.node.tests.leftovers) {
    const auto gpu = view.node.gpu_with_uuid(leftover.gpu);
    if (!gpu) continue;
    const std::vector<GpuProcess>& processes = view.node.gpus[*gpu].processes;
    const auto process = std::ranges::find(processes, leftover.pid, &GpuProcess::pid);
    if (process == processes.end()) continue;
    findings.push_back(view.about_gpu(
        *gpu, {"leftover-process", Severity::critical, Action::fix_config},
        fmt::format("is still held by process {} of job {}, which has ended", leftover.pid, leftover.job),
        fmt::format("process {} ({}){}", leftover.pid, process->name.value_or("no name"),
                    process->memory_mib ? fmt::format(" holds {} MiB", *process->memory_mib) : "")));
  }
}

}  // namespace gpuward
