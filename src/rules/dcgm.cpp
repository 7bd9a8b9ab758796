// The reports of dcgmi diag and dcgmi health.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "rules/dcgm_messages.h"
#include "rules/dcgm_scope.h"
#include "rules/rules.h"
#include "rules/tool_gaps.h"

namespace gpuward {
namespace {

// A bare "Fail" says nothing more once another line gives its reason, or its GPUs.
bool is_explained(const DcgmResult& result, const DcgmReport& report) {
  return result.message.empty() && std::ranges::any_of(report.results, [&](const DcgmResult& other) {
           if (other.test != result.test || other.status < result.status) return false;
           if (other.message.empty()) return !result.gpu && other.gpu;
           return !result.gpu || !other.gpu || other.gpu == result.gpu;
         });
}

bool needs_judging(const DcgmResult& result, const DcgmReport& report) {
  return result.status >= DcgmStatus::warn && !is_explained(result, report);
}

std::optional<GpuRef> gpu_of(const DcgmResult& result, const Snapshot& node) {
  const auto found = std::ranges::find(node.gpus, result.gpu, &Gpu::index);
  return result.gpu && found != node.gpus.end() ? std::optional<GpuRef>(found - node.gpus.begin()) : std::nullopt;
}

// DCGM calls the links of a card that has no bridge "down", so only the configuration can make that a fault.
void weigh_link_down(Assessment& assessment, const NodeView& view, std::optional<GpuRef> gpu) {
  const Number expected = view.policy.nvlinks_per_gpu;
  if (!expected || std::string_view(assessment.handling.id) != "nvlink-down") return;
  const bool is_as_expected = expected == 0 || (gpu && view.node.gpus[*gpu].nvlinks_up() >= expected);
  assessment.handling.severity = is_as_expected ? Severity::info : Severity::critical;
  assessment.handling.action = is_as_expected ? Action::none : Action::reset_gpu;
}

Finding describe(const DcgmResult& result, const DcgmReport& report, Assessment assessment, const NodeView& view) {
  const auto gpu = gpu_of(result, view.node);
  weigh_link_down(assessment, view, gpu);
  const std::string what = fmt::format("{} ({}: {})", assessment.what, report.command, result.test);
  const std::string name = result.gpu ? fmt::format("GPU {}", *result.gpu) : "The node";
  Finding finding = gpu ? view.about_gpu(*gpu, assessment.handling, what, "")
                        : about_node(assessment.handling, fmt::format("{} {}", name, what), {});
  finding.code = assessment.code;
  finding.also_affects = others_covered_by(result, finding.severity, report, view.node);
  if (result.gpu && !gpu) {
    finding.subject = name;
  } else if (finding.id.starts_with("dcgm-")) {
    finding.subject = result.test;
  }
  finding.evidence.push_back({result.source, fmt::format("{}: {}{}{}", result.test, name_of(result.status),
                                                         result.message.empty() ? "" : ": ", result.message)});
  return finding;
}

void list_gaps_in(const DcgmReport& report, ToolGaps& gaps) {
  const auto add = [&](std::string why) {
    gaps.inconclusive = true;
    add_once(gaps.unchecked, Unchecked{report.command, std::move(why)});
  };
  if (report.failure) add(fmt::format("it could not run ({}): {}", report.source, *report.failure));
  if (report.completion == Completion::cut_off) add(fmt::format("the report at {} is not whole", report.source));

  std::vector<std::string> skipped;
  std::vector<std::string> not_run;
  for (const DcgmResult& result : report.results) {
    if (result.status == DcgmStatus::skip) add_once(skipped, result.test);
    if (!needs_judging(result, report) || holds(not_run, result.test) || !assess_dcgm_result(result).empty()) continue;
    not_run.push_back(result.test);
    add(fmt::format("{} could not run: {}", result.test, result.message));
  }
  if (skipped.empty()) return;
  add_once(gaps.unchecked, Unchecked{report.command, "it skipped " + join(skipped, ", ")});
  // Skips are normal for a test that the GPU does not support. But after any failure, however harmless, DCGM may give
  // up.
  const DcgmStatus worst = std::ranges::max(report.results, {}, &DcgmResult::status).status;
  if (worst == DcgmStatus::skip || worst == DcgmStatus::fail) gaps.inconclusive = true;
}

}  // namespace

void judge_dcgm(const NodeView& view, Findings& findings) {
  // Folding compares findings in pairs. Each severity has its own allowance, so that notes cannot crowd out a fault.
  constexpr std::size_t kMostOfASeverity = 2048;
  std::map<Severity, std::size_t> counts;
  for (const DcgmReport& report : view.node.tools.dcgm) {
    for (const DcgmResult& result : report.results) {
      if (!needs_judging(result, report)) continue;
      for (Assessment& assessment : assess_dcgm_result(result)) {
        Finding finding = describe(result, report, std::move(assessment), view);
        if (++counts[finding.severity] <= kMostOfASeverity) findings.push_back(std::move(finding));
      }
    }
  }
}

void list_dcgm_gaps(const NodeView& view, ToolGaps& gaps) {
  for (const DcgmReport& report : view.node.tools.dcgm) list_gaps_in(report, gaps);
}

}  // namespace gpuward
