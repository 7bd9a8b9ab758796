#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "views/report_views.h"

namespace gpuward {
namespace {

std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(),
                         [](char c) { return is_letter(c) ? static_cast<char>(c & ~0x20) : c; });
  return result;
}

std::string heading(const NodeReport& node, Verdict verdict, const Style& style) {
  std::vector<std::string> facts;
  if (!node.gpus.empty()) facts.push_back(counted(std::ssize(node.gpus), "GPU"));
  if (node.driver_version) facts.push_back("driver " + *node.driver_version);
  return fmt::format("{}: {}{}\n", style.bold(printable(node.host.value_or(node.origin))),
                     style.in_colour_of(verdict, upper(name_of(verdict))),
                     facts.empty() ? "" : printable(fmt::format(" ({})", join(facts, ", "))));
}

std::string adjustment_text(const Finding::Adjustment& adjustment) {
  return fmt::format("{}{}", adjustment.reason, adjustment.until ? fmt::format(" (until {})", *adjustment.until) : "");
}

std::string gpu_table(const NodeReport& node, const Style& style) {
  const auto with_unit = [](Number value, std::string_view unit) {
    return value ? fmt::format("{}{}", *value, unit) : "";
  };
  Table rows{{"GPU", "PCI address", "Name", "Memory", "Temp", "NVLinks", "Verdict"}};
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const Gpu& gpu = node.gpus[i];
    rows.push_back({with_unit(gpu.index, ""), gpu.pci ? gpu.pci->text() : "", gpu.name.value_or(gpu.uuid.value_or("")),
                    with_unit(gpu.memory_total_mib, " MiB"), with_unit(gpu.temperature_c, " C"),
                    with_unit(gpu.nvlinks_up(), ""), std::string(name_of(node.gpu_verdicts[i]))});
  }
  return '\n' + verdict_table(rows, node.gpu_verdicts, style);
}

std::string dcgm_text(const DcgmReport& report) {
  std::map<std::string_view, DcgmStatus> tests;
  for (const DcgmResult& result : report.results) tests[result.test] = std::max(tests[result.test], result.status);
  std::vector<std::string> facts;
  for (const DcgmStatus status : {DcgmStatus::fail, DcgmStatus::warn, DcgmStatus::pass, DcgmStatus::skip}) {
    const auto count = std::ranges::count_if(tests, [&](const auto& test) { return test.second == status; });
    if (count > 0) facts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  facts.emplace_back(name_of(report.completion));
  return fmt::format("{}: {}", report.command, join(facts, ", "));
}

std::string nccl_text(const NcclRun& run) {
  std::vector<std::string> facts;
  if (run.ranks) facts.push_back(fmt::format("{} on {}", counted(*run.ranks, "rank"), counted(run.host_count, "host")));
  if (run.average_busbw) facts.push_back(fmt::format("average {:g} GB/s", *run.average_busbw));
  if (run.peak_busbw) facts.push_back(fmt::format("peak {:g} GB/s", *run.peak_busbw));
  if (run.wrong) facts.push_back(fmt::format("{} wrong", *run.wrong));
  facts.emplace_back(name_of(run.completion));
  return fmt::format("{}: {}", run.collective.value_or("nccl-tests"), join(facts, ", "));
}

std::string tools_text(const ToolReports& tools, const Style& style) {
  constexpr std::size_t kMostShown = 4;
  std::vector<Unchecked> lines;
  const auto add = [&](const auto& reports, const auto& describe) {
    for (std::size_t i = 0; i < std::min(reports.size(), kMostShown); ++i)
      lines.push_back({reports[i].source, describe(reports[i])});
    if (reports.size() > kMostShown)
      lines.push_back({fmt::format("{} more", reports.size() - kMostShown), "--json has them all"});
  };
  add(tools.dcgm, dcgm_text);
  add(tools.nccl, nccl_text);
  return list_text("Tests read:", lines, style);
}

std::string node_text(const NodeReport& node, Verdict verdict, const Style& style) {
  constexpr std::size_t kMostFindings = 50;
  std::string out = heading(node, verdict, style);
  for (std::size_t i = 0; i < std::min(node.findings.size(), kMostFindings); ++i)
    out += finding_text(node.findings[i], node, style);
  if (node.findings.size() > kMostFindings)
    out += fmt::format("\n{} more findings; --json has them all\n", node.findings.size() - kMostFindings);
  if (!node.gpus.empty()) out += gpu_table(node, style);
  out += tools_text(node.tools, style);

  std::vector<Unchecked> silenced;
  for (const Finding& finding : node.silenced) {
    silenced.push_back(
        {full_summary(finding, node), adjustment_text(finding.adjustment.value_or(Finding::Adjustment{}))});
  }
  return out + list_text("Silenced:", silenced, style) + list_text("Not checked:", node.unchecked, style);
}

}  // namespace

std::string finding_text(const Finding& finding, const NodeReport& node, const Style& style) {
  std::string out =
      fmt::format("\n{}  {} {}\n",
                  style.in_colour_of(verdict_for(finding.severity), fmt::format("{:<10}", name_of(finding.severity))),
                  style.bold(printable(full_summary(finding, node))),
                  style.dim(printable(fmt::format("[{}{}]", finding.id, finding.code ? ", " + *finding.code : ""))));
  if (finding.adjustment) {
    out += style.labelled("regraded", fmt::format("from {}: {}", name_of(finding.adjustment->original),
                                                  adjustment_text(*finding.adjustment)));
  }
  if (finding.action != Action::none)
    out += style.labelled("action", fmt::format("{}: {}", name_of(finding.action), finding.fix));
  if (finding.severity != Severity::info) out += style.labelled("clears", "when " + finding.clears_when);
  if (!finding.consequences.empty()) out += style.labelled("led to", join(finding.consequences, ", "));
  const std::size_t shown =
      finding.severity == Severity::info ? std::min<std::size_t>(finding.evidence.size(), 1) : finding.evidence.size();
  for (std::size_t i = 0; i < shown; ++i) {
    out += fmt::format("  {}{}: {}\n", style.dim(i == 0 ? "evidence  " : "          "),
                       printable(finding.evidence[i].source), printable(finding.evidence[i].text));
  }
  if (finding.log_lines > shown) out += style.labelled("", fmt::format("({} log lines in all)", finding.log_lines));
  return out;
}

std::string list_text(std::string_view title, const std::vector<Unchecked>& entries, const Style& style) {
  if (entries.empty()) return "";
  std::string out = fmt::format("\n{}\n", style.dim(title));
  for (const auto& [what, why] : entries) out += printable(fmt::format("  {}: {}", what, why)) + '\n';
  return out;
}

std::string full_summary(const Finding& finding, const NodeReport& node) {
  if (finding.also_affects.empty()) return finding.summary;
  std::vector<std::string> names;
  for (const GpuRef ref : finding.also_affects) {
    const std::string label = node.gpus.at(ref).label();
    names.emplace_back(after(label, "GPU ").value_or(label));
  }
  return fmt::format("{} ({} GPU{} {})", finding.summary, finding.gpu ? "also" : "affects", names.size() > 1 ? "s" : "",
                     join(names, ", "));
}

std::string render_text(const Report& report, const Style& style) {
  std::string out;
  if (report.nodes.size() != 1) {
    const Verdict verdict = report.verdict();
    out = fmt::format("{}: {}\n",
                      report.nodes.empty() ? "Nothing could be read" : counted(std::ssize(report.nodes), "node"),
                      style.in_colour_of(verdict, upper(name_of(verdict))));
  }
  for (const NodeReport& node : report.nodes) {
    out +=
        (out.empty() ? "" : "\n") + node_text(node, report.nodes.size() == 1 ? report.verdict() : node.verdict, style);
  }
  return report.nodes.empty() ? out : out + list_text("Could not be read:", report.unreadable, style);
}

std::string render_text(const Explanation& explanation, const Style& style) {
  std::string title(explanation.id);
  if (explanation.code)
    title = fmt::format("{}: {}", replace_all(replace_all(*explanation.code, "sxid:", "SXid "), "xid:", "Xid "),
                        explanation.name.value_or("not in the catalogue"));
  std::string out = style.bold(title) + '\n' + style.labelled("meaning", explanation.meaning);
  if (explanation.severity) {
    const char* effect = explanation.severity == Severity::critical ? "drains the node" : "does not drain the node";
    out += style.labelled("finding", fmt::format("{}, {}: {}", explanation.id, name_of(*explanation.severity), effect));
  }
  if (explanation.note) out += style.labelled("however", *explanation.note);
  if (explanation.fix)
    out += style.labelled("action", explanation.action
                                        ? fmt::format("{}: {}", name_of(*explanation.action), *explanation.fix)
                                        : *explanation.fix);
  if (explanation.clears_when) out += style.labelled("clears", "when " + *explanation.clears_when);
  if (explanation.nvidia_advice) out += style.labelled("NVIDIA", *explanation.nvidia_advice);
  if (!explanation.codes.empty()) out += style.labelled("codes", join(explanation.codes, ", "));
  return out;
}

}  // namespace gpuward
