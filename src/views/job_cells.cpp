#include "views/job_cells.h"

#include "base/lists.h"
#include "base/text.h"
#include "base/time.h"

namespace gpuward {
namespace {

Decimal hours(Decimal seconds) {
  return seconds ? Decimal(*seconds / 3600) : std::nullopt;
}

}  // namespace

Text date_text(Decimal seconds_since_1970) {
  return seconds_since_1970 ? Text(format_utc(static_cast<std::int64_t>(*seconds_since_1970), "%FT%TZ")) : std::nullopt;
}

Decimal as_percent(Decimal share) {
  return share ? Decimal(*share * 100) : std::nullopt;
}

Cells cells_of(const JobRow& row) {
  const Workload& who = row.workload;
  const std::vector<std::string_view> diagnoses = split_words(row.diagnoses);
  return {{"id", who.short_id()},
          {"kind", std::string(name_of(who.ref.kind))},
          {"raw_id", who.ref.id},
          {"name", who.name},
          {"user", who.user},
          {"uid", who.uid},
          {"account", who.account},
          {"partition", who.partition},
          {"restarts", who.restarts},
          {"state", std::string(row.ended_at ? "finished" : "running")},
          {"started_at", date_text(row.started_at)},
          {"ended_at", date_text(row.ended_at)},
          {"elapsed_seconds", row.elapsed_s},
          {"gpus", row.gpus},
          {"gpu_seconds", row.gpu_s},
          {"gpu_hours", hours(row.gpu_s)},
          {"wasted_gpu_hours", hours(row.wasted_s)},
          {"utilization_percent", as_percent(row.utilization)},
          {"sm_activity_percent", as_percent(row.sm_activity)},
          {"mean_memory_mib", row.memory_mib},
          {"peak_memory_mib", row.peak_memory_mib},
          {"energy_joules", row.energy_j},
          {"gap_seconds", row.gap_s},
          {"is_estimate", row.is_estimate},
          {"diagnoses", std::vector<std::string>(diagnoses.begin(), diagnoses.end())},
          {"namespace", who.name_space},
          {"pod_uid", who.ref.kind == WorkloadKind::pod ? who.unique_id : Text()},
          {"owner", who.owner},
          {"containers", who.containers},
          {"outcome", who.outcome}};
}

Cells cells_of(const fleet::FleetJobRow& row) {
  Cells cells = cells_of(row.job);
  append(cells, {{"number", row.number},
                 {"cluster", row.cluster},
                 {"node_count", row.node_count},
                 {"node_list", row.nodes},
                 {"has_failed", row.has_failed}});
  return cells;
}

Cells cells_of(const fleet::JobPart& part) {
  Cells cells = cells_of(part.job);
  cells.insert(cells.begin(), {"node", part.node});
  return cells;
}

Cells cells_of(const JobGroup& group, std::string_view key_name) {
  Cells cells{{key_name, group.key},
              {"jobs", group.jobs},
              {"gpu_seconds", group.gpu_s},
              {"gpu_hours", hours(group.gpu_s)},
              {"wasted_gpu_hours", hours(group.wasted_s)},
              {"energy_joules", group.energy_j}};
  if (key_name.empty()) cells.erase(cells.begin());
  return cells;
}

Cells cells_of(const DeviceUse& use) {
  const Device& device = use.device;
  const GpuMeasures<Total>& totals = use.totals;
  return {{"uuid", device.uuid},
          {"gpu", device.gpu},
          {"index", device.index},
          {"gpu_instance", device.instance},
          {"mig_profile", device.profile},
          {"name", device.model},
          {"is_allocated", use.is_allocated},
          {"held_seconds", use.held_s},
          {"shared_seconds", use.shared_s},
          {"observed_seconds", use.observed_s},
          {"gpu_seconds", use.gpu_s},
          {"wasted_gpu_hours", hours(use.idle.integral())},
          {"utilization_percent", as_percent(totals.utilization.mean())},
          {"sm_activity_percent", as_percent(totals.sm_activity.mean())},
          {"mean_memory_mib", totals.memory_mib.mean()},
          {"peak_memory_mib", use.peak_memory_mib},
          {"memory_total_mib", device.memory_mib},
          {"energy_joules", totals.power_w.integral()},
          {"energy_measured_seconds", totals.power_w.seconds},
          {"power_w", totals.power_w.mean()},
          {"nvlink_bytes", totals.nvlink_bytes_per_s.integral()},
          {"nvlink_bytes_per_second", totals.nvlink_bytes_per_s.mean()},
          {"pcie_bytes", totals.pcie_bytes_per_s.integral()},
          {"pcie_bytes_per_second", totals.pcie_bytes_per_s.mean()},
          {"throttled_seconds", totals.throttled.integral()},
          {"power_capped_seconds", totals.power_capped.integral()},
          {"sm_clock_mhz", totals.sm_clock_mhz.mean()},
          {"temperature_c", totals.temperature_c.mean()},
          {"is_estimate", use.is_estimate}};
}

Cells cells_of(const HostMeasures<Total>& host) {
  return {{"cpus", host.cpus.mean()},
          {"mean_rss_mib", host.rss_mib.mean()},
          {"read_bytes_per_second", host.read_bytes_per_s.mean()},
          {"written_bytes_per_second", host.written_bytes_per_s.mean()},
          {"io_stall_percent", as_percent(host.io_stall.mean())},
          {"io_wait_percent", as_percent(host.io_wait.mean())},
          {"disk_utilization_percent", as_percent(host.disk_utilization.mean())},
          {"disk_bytes_per_second", host.disk_bytes_per_s.mean()}};
}

Cells cells_of(const Contrast& contrast) {
  return {{"id", contrast.id},     {"value", contrast.value},           {"other_value", contrast.other_value},
          {"text", contrast.text}, {"other_text", contrast.other_text}, {"change", contrast.change}};
}

}  // namespace gpuward
