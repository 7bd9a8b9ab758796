#include "agent/mig/holders.h"

#include <algorithm>

#include "agent/usage/job_source.h"

namespace gpuward::mig {
namespace {

void note_holder(const JobRecord& record, std::vector<GpuPlan>& plans) {
  const Workload& workload = record.workload;
  for (GpuPlan& plan : plans) {
    const auto is_on_it = [&](const DeviceUse& use) {
      return use.is_allocated && use.device.gpu == plan.state.gpu.uuid;
    };
    if (std::ranges::any_of(record.devices, is_on_it))
      plan.state.holder = (workload.ref.kind == WorkloadKind::pod ? "pod " : "Slurm job ") + workload.short_id();
  }
}

}  // namespace

void note_holders(const Site& site, std::vector<GpuPlan>& plans) {
  // Without an agent at work, the records show jobs as running that have long ended.
  const auto status = AgentClient(site.state_dir).verdict(site.config.timeout);
  if (!status || status->paused) return;
  const JobSource source(site.state_dir, site.config.timeout);
  for (const WorkloadKind kind : {WorkloadKind::slurm, WorkloadKind::pod}) {
    std::vector<std::string> ids;
    const auto keep_id = [&](const JobRow& row) { ids.push_back(row.workload.ref.id); };
    if (!source.answer({.kind = kind, .running = true}, keep_id)) continue;
    for (const std::string& id : ids) {
      const auto answer = source.answer({.id = id, .kind = kind});
      if (answer && answer->record && !answer->record->ended_at) note_holder(*answer->record, plans);
    }
  }
}

}  // namespace gpuward::mig
