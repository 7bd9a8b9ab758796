// The output of a monitoring plugin: one status line with performance data, then a line for each finding.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

// A bar would start performance data.
std::string plain(std::string_view text) {
  return replace_all(printable(text), "|", "/");
}

}  // namespace

std::string render_nagios(const Report& report) {
  constexpr std::array kStates{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  constexpr std::size_t kMostLines = 20;
  std::vector<std::string> problems;
  std::vector<std::string> gaps;
  std::array<std::size_t, 3> by_severity{};
  std::int64_t gpus = 0;
  for (const auto& [what, why] : report.unreadable) gaps.push_back(fmt::format("{}: {}", what, why));
  for (const NodeReport& node : report.nodes) {
    const std::string prefix = report.nodes.size() > 1 ? node.host.value_or(node.origin) + ": " : "";
    gpus += std::ssize(node.gpus);
    for (const Finding& finding : node.findings) {
      ++by_severity.at(static_cast<std::size_t>(finding.severity));
      if (finding.severity != Severity::info)
        problems.push_back(fmt::format("{}{} ({})", prefix, full_summary(finding, node), name_of(finding.action)));
    }
    if (node.verdict != Verdict::unknown) continue;
    for (const auto& [what, why] : node.unchecked) gaps.push_back(fmt::format("{}{}: {}", prefix, what, why));
  }

  const Verdict verdict = report.verdict();
  std::vector<std::string> lines = verdict == Verdict::unknown ? gaps : problems;
  for (const std::string& line : verdict == Verdict::unknown ? problems : gaps) lines.push_back(line);
  if (lines.empty()) lines.push_back(gpus > 0 ? counted(gpus, "GPU") + ", no faults" : "no faults");
  std::string out = fmt::format("GPU {} - {}{} | gpus={};;;0 critical={};;0;0 warning={};0;;0\n",
                                kStates.at(static_cast<std::size_t>(verdict)), plain(lines[0]),
                                lines.size() > 1 ? fmt::format(", and {} more", lines.size() - 1) : "", gpus,
                                by_severity[2], by_severity[1]);
  for (std::size_t i = 1; i < std::min(lines.size(), kMostLines); ++i) out += plain(lines[i]) + '\n';
  return out;
}

}  // namespace gpuward
