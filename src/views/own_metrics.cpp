#include <algorithm>
#include <set>

#include "base/text.h"
#include "views/metrics.h"

namespace gpuward {
namespace {

Decimal count(auto value) {
  return static_cast<double>(value);
}

std::string text_of(const std::optional<PciAddress>& address) {
  return address ? address->text() : "";
}

// By UUID and address alone: the index is unknown for a GPU that has vanished, and a series should not change then.
Labels labels_of(const Gpu& gpu) {
  return {{"uuid", gpu.uuid.value_or("")}, {"pci", gpu.pci ? gpu.pci->text() : gpu.uuid ? "" : gpu.label()}};
}

void write_verdicts(const AgentStatus& status, MetricsPage& page) {
  const NodeReport& report = status.report;
  page.family("gpuward_node_verdict", "gauge", "The node's verdict: 0 healthy, 1 warn, 2 drain, 3 unknown.")
      .sample({}, count(static_cast<int>(report.verdict)));
  page.family("gpuward_gpu_verdict", "gauge",
              "Each GPU's verdict, on the same scale. A GPU that vanishes keeps its series.");
  for (GpuRef gpu = 0; gpu < report.gpus.size(); ++gpu)
    page.sample(labels_of(report.gpus[gpu]), count(static_cast<int>(report.gpu_verdicts[gpu])));
  page.family(
      "gpuward_gpu_present", "gauge",
      "1 if the driver lists the GPU and it is not lost, 0 if it is gone. Absent while the driver gives no answer.");
  for (const Gpu& gpu : report.gpus) {
    if (status.driver_answers)
      page.sample(labels_of(gpu),
                  count(gpu.was_read() && gpu.trouble != GpuTrouble::lost && gpu.trouble != GpuTrouble::unknown_error));
  }
  page.family("gpuward_gpus", "gauge", "GPUs that answer.")
      .sample({}, count(std::ranges::count_if(report.gpus, &Gpu::answered)));
  page.family("gpuward_gpus_expected", "gauge", "GPUs in the configuration, else in the baseline.")
      .sample({}, as_decimal(status.expected_gpus));
  page.family("gpuward_nvlinks_up", "gauge", "NVLinks that are up.");
  for (GpuRef gpu = 0; gpu < report.gpus.size(); ++gpu) {
    if (status.is_fresh(gpu)) page.sample(labels_of(report.gpus[gpu]), as_decimal(report.gpus[gpu].nvlinks_up()));
  }
}

// DCGM_FI_DEV_FB_USED is repeated for each MIG instance and each job, so that neither a sum nor a maximum gives this.
void write_memory(const AgentStatus& status, MetricsPage& page) {
  page.family("gpuward_gpu_memory_used_bytes", "gauge", "Memory in use on the whole GPU.");
  for (GpuRef ref = 0; ref < status.report.gpus.size(); ++ref) {
    const Gpu& gpu = status.report.gpus[ref];
    if (status.is_fresh(ref) && gpu.memory_used_mib) page.sample(labels_of(gpu), count(*gpu.memory_used_mib << 20));
  }
}

void write_findings(const AgentStatus& status, MetricsPage& page) {
  const std::vector<Finding>& findings = status.report.findings;
  page.family("gpuward_findings", "gauge", "Open findings.");
  for (const Severity severity : {Severity::info, Severity::warning, Severity::critical}) {
    page.sample({{"severity", name_of(severity)}}, count(std::ranges::count(findings, severity, &Finding::severity)));
  }
  page.family("gpuward_finding", "gauge", "1 for each open finding.");
  std::set<std::string> written;
  for (const Finding& finding : findings) {
    const Labels labels{{"id", finding.id},
                        {"severity", name_of(finding.severity)},
                        {"action", name_of(finding.action)},
                        {"code", finding.code.value_or("")},
                        {"uuid", finding.uuid.value_or("")},
                        {"pci", text_of(finding.pci)},
                        {"subject", finding.subject.value_or("")}};
    if (written.insert(labels.text()).second) page.sample(labels, 1);
  }
  page.family("gpuward_site_check_result", "gauge",
              "Each site check's last result: 0 passed, 1 warning, 2 critical, 3 unknown.");
  for (const auto& [name, result] : status.site_checks) page.sample({{"name", name}}, count(static_cast<int>(result)));
}

void write_codes(const AgentStatus& status, MetricsPage& page) {
  const auto each = [&](std::string_view prefix, auto value_of) {
    for (const CodeCount& entry : status.codes) {
      if (entry.code.starts_with(prefix))
        page.sample({{"code", entry.code.substr(prefix.size())}, {"pci", text_of(entry.pci)}}, value_of(entry));
    }
  };
  const auto lines = [](const CodeCount& entry) { return count(entry.count); };
  page.family("gpuward_xid_total", "counter", "Xids logged in this boot.");
  each("xid:", lines);
  page.family("gpuward_sxid_total", "counter", "SXids logged in this boot.");
  each("sxid:", lines);
  page.family("gpuward_xid_age_seconds", "gauge", "Time since each Xid was last logged.");
  each("xid:", [&](const CodeCount& entry) {
    return entry.last_uptime && status.uptime ? Decimal(std::max(0.0, *status.uptime - *entry.last_uptime))
                                              : std::nullopt;
  });
}

void write_agent_state(const AgentStatus& status, MetricsPage& page) {
  page.family("gpuward_build_info", "gauge", "The agent's version.").sample({{"version", status.version}}, 1);
  page.family("gpuward_start_time_seconds", "gauge", "When the agent started.").sample({}, count(status.started_at));
  page.family("gpuward_last_sample_age_seconds", "gauge",
              "Age of the newest sample of any GPU, or of the agent if there has been none.")
      .sample({}, status.newest_sample_age);
  page.family("gpuward_samples_total", "counter", "Samples taken, one for each GPU in each round.")
      .sample({}, count(status.samples));
  page.family("gpuward_driver_up", "gauge", "1 if the driver answers.").sample({}, count(status.driver_answers));
  page.family("gpuward_driver_restarts_total", "counter",
              "Times that the process which holds the driver was started again.")
      .sample({}, count(status.driver_restarts));
  page.family("gpuward_paused", "gauge", "1 while the agent has let go of the driver.")
      .sample({}, count(status.paused));
  page.family("gpuward_storage_up", "gauge", "1 if the history can be written.")
      .sample({}, count(status.storage_works));
  page.family("gpuward_config_last_reload_successful", "gauge", "0 if the last reload was refused.")
      .sample({}, count(status.config_is_current));
  page.family("gpuward_notifications_waiting", "gauge", "Notifications not yet delivered.")
      .sample({}, count(status.notifications_waiting));
  page.family("gpuward_unsupported_field", "gauge",
              "1 for each field of the counters file that gpuward cannot supply.");
  for (const std::string& field : status.unsupported_fields) page.sample({{"field", field}}, 1);
}

void write_life_cycle(const LifeCycleStatus& cycle, MetricsPage& page) {
  page.family("gpuward_life_cycle", "gauge", "1, with the mode, the node's phase, and what keeps gpuward from acting.")
      .sample({{"mode", name_of(cycle.mode)}, {"phase", name_of(cycle.phase)}, {"obstacle", name_of(cycle.obstacle)}},
              1);
  page.family("gpuward_scheduler_up", "gauge", "1 if the scheduler did what it was last asked.")
      .sample({}, cycle.scheduler_answers ? count(*cycle.scheduler_answers) : std::nullopt);
}

}  // namespace

void write_uplink_metrics(const UplinkStatus& uplink, MetricsPage& page) {
  page.family("gpuward_hub_up", "gauge", "1 if a hub takes this node's reports.")
      .sample({}, count(uplink.hub.has_value()));
  page.family("gpuward_hub_records_waiting", "gauge", "Records that no hub has taken yet.")
      .sample({}, count(uplink.records_waiting));
  page.family("gpuward_hub_records_dropped_total", "counter", "Records dropped for want of room, or refused by a hub.")
      .sample({}, count(uplink.records_dropped));
}

void write_own_metrics(const AgentStatus& status, MetricsPage& page) {
  write_verdicts(status, page);
  write_memory(status, page);
  write_findings(status, page);
  write_codes(status, page);
  write_agent_state(status, page);
  if (status.life_cycle) write_life_cycle(*status.life_cycle, page);
}

}  // namespace gpuward
