#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "usage/peers/wording.h"
#include "views/peers_views.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

std::string heading(const PeerReport& report, const Style& style) {
  const Verdict verdict = report.verdict();
  const char* word = verdict == Verdict::warn ? "WARN" : verdict == Verdict::healthy ? "HEALTHY" : "UNKNOWN";
  const auto left_out = std::ranges::count(report.gpus, Verdict::unknown, &PeerStanding::verdict);
  const auto [gpus, compared] =
      report.counts.value_or(PeerReport::Counts{std::ssize(report.gpus), std::ssize(report.gpus) - left_out});
  if (gpus == 0) return fmt::format("Nothing could be compared: {}\n", style.in_colour_of(verdict, word));
  const std::string place = report.nodes == 1 && !report.counts
                                ? printable(report.gpus[0].gpu.node)
                                : counted(static_cast<std::int64_t>(report.nodes), "node");
  return fmt::format("{}: {} ({} of {} compared)\n", style.bold(place), style.in_colour_of(verdict, word), compared,
                     counted(gpus, "GPU"));
}

std::string groups_table(const std::vector<PeerGroup>& groups, const Style& style) {
  constexpr std::size_t kMostShown = 20;
  if (groups.empty()) return "";
  Table rows{{"Model", "Job", "GPUs", "Nodes", "Samples", "Busy", "SM clock", "Power", "Temp", "NVLink"}};
  for (const PeerGroup& group : std::span(groups).first(std::min(groups.size(), kMostShown))) {
    const Reading busy = group.typical.utilization;
    rows.push_back({group.model.value_or(""), group.job.value_or(""), std::to_string(group.gpus),
                    std::to_string(group.nodes), std::to_string(group.samples),
                    busy ? fmt::format("{:.0f}%", 100 * *busy) : ""});
    for (const peers::Gauge* gauge : {&peers::kSmClock, &peers::kPower, &peers::kTemperature, &peers::kNvLink}) {
      const Reading value = group.typical.*gauge->measure;
      rows.back().push_back(value ? with_unit(*gauge, *value) : "");
    }
  }
  std::string out = '\n' + plain_table(rows, style);
  if (groups.size() > kMostShown)
    out += fmt::format("{} more groups; --json has them all\n", groups.size() - kMostShown);
  return out;
}

}  // namespace

std::string render_peers_text(const PeerReport& report, const Style& style) {
  constexpr std::size_t kMostFindings = 50;
  std::string out = heading(report, style);
  for (const PeerFinding& each : std::span(report.findings).first(std::min(report.findings.size(), kMostFindings)))
    out += finding_text(each.finding, {.gpus = each.gpus}, style);
  if (report.findings.size() > kMostFindings)
    out += fmt::format("\n{} more findings; --json has them all\n", report.findings.size() - kMostFindings);
  out += groups_table(report.groups, style) + list_text("Not checked:", report.unchecked, style);
  return report.gpus.empty() ? out : out + list_text("Could not be read:", report.unreadable, style);
}

}  // namespace gpuward
