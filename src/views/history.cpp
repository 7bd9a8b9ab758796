#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "views/agent_views.h"
#include "views/record_tables.h"

namespace gpuward {
namespace {

std::string shown(Number value) {
  return value ? std::to_string(*value) : "";
}

std::string gpus_text(const NodeMemory& history, const Style& style) {
  Table rows{{"UUID", "PCI address", "Name", "Since", "NVLinks", "PCIe", "Corrected, 7 days", "Note"}};
  for (const KnownGpu& gpu : history.gpus) {
    std::int64_t corrected = 0;
    for (const GpuDay& day : gpu.days) corrected += day.day > gpu.days.back().day - 7 ? day.corrected_errors : 0;
    const std::string note = gpu.condemned_by ? "replace: " + gpu.condemned_by->id
                             : gpu.expected   ? ""
                                              : format_utc(gpu.last_seen, "gone since %F");
    rows.push_back({gpu.uuid, gpu.pci ? gpu.pci->text() : "", gpu.name.value_or(""), format_utc(gpu.first_seen, "%F"),
                    gpu.nvlinks_up.empty() ? "" : std::to_string(gpu.nvlinks_up.size()),
                    gpu.pcie_width ? fmt::format("x{}", *gpu.pcie_width) : "", std::to_string(corrected), note});
  }
  return plain_table(rows, style);
}

std::string days_text(const KnownGpu& gpu, const Style& style) {
  Table rows{{"Day from (UTC)", "Busy", "Throttled", "Hottest C", "Corrected", "Uncorrected", "Rows remapped",
              "NVLink errors", "PCIe replays"}};
  for (const GpuDay& day : gpu.days) {
    const auto share = [&](double seconds) {
      return day.watched_s > 0 ? fmt::format("{:.0f}%", 100 * seconds / day.watched_s) : "";
    };
    rows.push_back({format_utc(day.started_at, "%F %R"), share(day.busy_s), share(day.throttled_s),
                    shown(day.hottest_c), shown(day.corrected_errors), shown(day.uncorrected_errors),
                    shown(day.rows_remapped), shown(day.nvlink_errors), shown(day.pcie_replays)});
  }
  return plain_table(rows, style);
}

}  // namespace

Table incident_rows(std::span<const Incident> incidents) {
  Table rows{{"Opened (UTC)", "Lasted", "Severity", "Finding", "Summary"}};
  for (const auto& [id, finding, opened_at, cleared_at, cleared_by] : incidents) {
    rows.push_back({format_utc(opened_at, "%F %T"),
                    cleared_at ? format_duration(Seconds(std::max<std::int64_t>(*cleared_at - opened_at, 0))) : "open",
                    std::string(name_of(finding.severity)), finding.id + (finding.code ? ", " + *finding.code : ""),
                    finding.summary + (cleared_by ? "; cleared by " + *cleared_by : "")});
  }
  return rows;
}

std::string describe_change(const Change& change) {
  const Finding& finding = change.incident.finding;
  if (change.kind == Change::Kind::cleared)
    return fmt::format("cleared by {}: {}", change.incident.cleared_by.value_or(""), finding.summary);
  return fmt::format("{}{}: {} ({})", change.kind == Change::Kind::changed ? "now " : "", name_of(finding.severity),
                     finding.summary, name_of(finding.action));
}

std::string render_history_text(const NodeMemory& history, bool with_days, const Style& style) {
  std::string out =
      history.incidents.empty() ? "No incidents.\n" : plain_table(incident_rows(history.incidents), style);
  if (!history.gpus.empty()) out += '\n' + gpus_text(history, style);
  for (const KnownGpu& gpu : history.gpus) {
    if (with_days && !gpu.days.empty()) out += '\n' + days_text(gpu, style);
  }
  if (with_days || history.ports.empty()) return out;
  Table rows{{"InfiniBand port", "Gb/s"}};
  for (const KnownPort& port : history.ports)
    rows.push_back({port.name, fmt::format("{}", port.rate_gbps.value_or(0))});
  return out + '\n' + plain_table(rows, style);
}

}  // namespace gpuward
