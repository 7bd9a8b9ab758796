#include "usage/figures.h"

#include <algorithm>

#include "usage/diagnosis.h"

namespace gpuward {

Figures::Figures(const JobRecord& record)
    : duration_s(record.ended_at.value_or(record.accounted_to) - record.started_at) {
  for (const DeviceUse& use : record.devices) {
    if (use.held_s <= 0) continue;
    devices.push_back(&use);
    observed_s = std::max(observed_s, use.observed_s);
    gpu_s += use.gpu_s;
    gap_s = std::max(gap_s, use.held_s - use.observed_s);
    idle.add(use.idle);
    add_each(totals, use.totals);
    peak_memory_mib = std::max(peak_memory_mib, use.peak_memory_mib);
    is_estimate = is_estimate || use.is_estimate;
  }
}

JobRow row_of(const JobRecord& record) {
  const Figures figures(record);
  JobRow row{.workload = record.workload,
             .started_at = record.started_at,
             .ended_at = record.ended_at,
             .elapsed_s = figures.duration_s,
             .gpus = std::ssize(figures.devices),
             .gpu_s = figures.gpu_s,
             .wasted_s = figures.idle.integral(),
             .energy_j = figures.totals.power_w.integral(),
             .utilization = figures.totals.utilization.mean(),
             .sm_activity = figures.totals.sm_activity.mean(),
             .memory_mib = figures.totals.memory_mib.mean(),
             .peak_memory_mib = figures.peak_memory_mib,
             .gap_s = figures.gap_s,
             .is_estimate = figures.is_estimate};
  for (const Diagnosis& diagnosis : diagnose(record))
    row.diagnoses += (row.diagnoses.empty() ? "" : " ") + diagnosis.id;
  return row;
}

std::string gpus_text(const std::vector<const DeviceUse*>& devices) {
  std::string text = devices.size() == 1 ? "GPU " : "GPUs ";
  for (std::size_t i = 0; i < devices.size(); ++i)
    text += (i == 0 ? "" : i + 1 == devices.size() ? " and " : ", ") + devices[i]->device.number();
  return text;
}

}  // namespace gpuward
