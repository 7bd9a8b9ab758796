#include "rules/test_verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "rules/judge.h"
#include "rules/rules.h"
#include "rules/test_failures.h"
#include "rules/test_load.h"
#include "rules/test_record.h"

namespace gpuward {
namespace {

// As at level 1 of dcgmi diag, a GPU is not fit if its driver, fabric or memory repairs say so.
constexpr std::array kRules{judge_logs,   judge_driver,           judge_presence, judge_memory,
                            judge_fabric, judge_recovery_actions, judge_nvlinks};

bool is_target(const TestRun& run, const Gpu& gpu) {
  return std::ranges::any_of(run.results, [&](const TestResult& result) { return result.device.gpu == gpu.uuid; });
}

// A fault that was logged before the run, and that nothing has cured, is not outweighed by a pass.
Findings earlier_faults(Snapshot before, const NodeView& view) {
  Findings findings;
  judge_logs(NodeView(std::move(before), view.policy), findings);
  std::erase_if(findings, [](const Finding& finding) { return finding.severity != Severity::critical; });
  for (Finding& finding : findings) {
    finding.gpu = finding.pci ? view.node.gpu_at(*finding.pci) : std::nullopt;
    finding.also_affects.clear();
  }
  return findings;
}

Findings judge_state(const NodeView& view) {
  Findings findings;
  for (const auto rule : kRules) rule(view, findings);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.log_lines == 0 && (finding.severity == Severity::info || finding.from_one_look);
  });
  return findings;
}

void drop_those_of_other_gpus(const NodeView& view, const TestRun& run, Findings& findings) {
  const auto is_tested = [&](GpuRef gpu) { return is_target(run, view.node.gpus.at(gpu)); };
  std::erase_if(findings, [&](const Finding& finding) {
    return !run.is_whole_node && finding.gpu && !is_tested(*finding.gpu) &&
           std::ranges::none_of(finding.also_affects, is_tested);
  });
}

// Errors that show only under load would otherwise be forgotten once the GPU is idle.
void judge_loads(const NodeView& view, const TestRun& run, const Thresholds& thresholds, Findings& findings,
                 std::vector<StandingFailure>& failures) {
  for (const TestResult& result : run.results) {
    const std::size_t first_new = findings.size();
    judge_test_load(view, result, thresholds, findings);
    for (Finding finding : std::span(findings).subspan(first_new)) {
      if (finding.severity != Severity::critical) continue;
      finding.subject = name_of(result.kind);
      finding.test_level = traits_of(result.kind).level;
      finding.clears_when = "the GPU passes that test";
      failures.push_back({.kind = result.kind, .device = result.device, .finding = std::move(finding)});
    }
  }
}

// The Xid that a failing test provokes blames "the application", which here is the test.
void take_over_xids(Finding& failure, Findings& logged) {
  const auto is_echo = [&](const Finding& other) {
    return other.gpu == failure.gpu && other.log_lines > 0 && other.code && other.severity != Severity::critical;
  };
  for (const Finding& echo : logged) {
    if (!is_echo(echo)) continue;
    add_once(failure.consequences, echo.code.value_or(""));
    failure.evidence.insert(failure.evidence.end(), echo.evidence.begin(),
                            echo.evidence.begin() + std::min<std::ptrdiff_t>(std::ssize(echo.evidence), 1));
  }
  std::erase_if(logged, is_echo);
}

Findings judge_commands(const NodeView& view, TestRun& run) {
  Findings findings;
  judge_dcgm(view, findings);
  judge_nccl(view, findings);
  const bool reports_are_clean = findings.empty();
  for (CommandResult& command : run.commands) {
    if (command.end == CommandResult::End::reported && reports_are_clean) command.end = command.by_status;
    const bool has_failed = command.end == CommandResult::End::failed;
    if (!has_failed && command.end != CommandResult::End::warned) continue;
    Finding& finding =
        findings.emplace_back(about_node({"test-command", has_failed ? Severity::critical : Severity::warning,
                                          has_failed ? Action::service_hardware : Action::watch},
                                         fmt::format("The test command {} {}", command.name, name_of(command.end)),
                                         {{command.name, command.detail.value_or("")}}));
    finding.subject = command.name;
  }
  return findings;
}

// One entry for each test and reason.
std::vector<Unchecked> list_not_run(const TestRun& run) {
  std::vector<std::pair<Unchecked, std::vector<std::string>>> groups;
  for (const TestResult& result : run.results) {
    if (result.end != TestEnd::not_run) continue;
    const Unchecked key{std::string(name_of(result.kind)), result.detail.value_or("")};
    auto group = std::ranges::find_if(groups, [&](const auto& other) { return other.first == key; });
    if (group == groups.end()) group = groups.insert(group, {key, {}});
    add_once(group->second, result.device.label());
  }
  std::vector<Unchecked> gaps;
  gaps.reserve(groups.size());
  for (const auto& [key, gpus] : groups)
    gaps.push_back({key.what, fmt::format("not run on {}: {}", join(gpus, ", "), key.why)});
  for (const CommandResult& command : run.commands) {
    if (command.end == CommandResult::End::not_run)
      gaps.push_back({command.name, "not run: " + command.detail.value_or("")});
  }
  return gaps;
}

bool has_been_through(const TestRun& run, const Gpu& gpu) {
  return is_target(run, gpu) && std::ranges::none_of(run.results, [&](const TestResult& result) {
           return result.device.gpu == gpu.uuid && result.end == TestEnd::not_run;
         });
}

}  // namespace

TestVerdict judge_tests(Snapshot before, Snapshot after, TestRun& run, const Policy& policy,
                        const Thresholds& thresholds) {
  after.readings_follow_log = false;  // a fault that was logged a moment ago has not been cured since
  NodeView view(std::move(after), policy);
  view.node.tests.failures = before.tests.failures;
  Findings findings = earlier_faults(std::move(before), view);
  append(findings, judge_state(view));
  TestVerdict verdict{.failures = find_test_failures(view, run.results)};
  for (StandingFailure& failure : verdict.failures) {
    if (failure.finding.severity == Severity::critical) take_over_xids(failure.finding, findings);
    findings.push_back(failure.finding);
  }
  judge_loads(view, run, thresholds, findings, verdict.failures);
  for (Finding& finding : judge_commands(view, run)) {
    if (finding.severity == Severity::critical) {
      finding.test_level = run.level;
      verdict.failures.push_back({.device = {finding.uuid.value_or("")}, .finding = finding, .is_of_a_command = true});
    }
    findings.push_back(std::move(finding));
  }
  drop_outdated_failures(view.node.tests, run, verdict.failures);
  judge_test_record(view, findings);
  drop_those_of_other_gpus(view, run, findings);

  NodeReport& report = verdict.report = conclude(std::move(view), std::move(findings));
  std::vector<Unchecked> not_run = list_not_run(run);
  const auto has_run = [](const TestResult& result) { return result.end != TestEnd::not_applicable; };
  if (std::ranges::none_of(run.results, has_run)) not_run.push_back({"tests", "there is no GPU to which they apply"});
  if (!not_run.empty() && report.verdict != Verdict::drain) report.verdict = Verdict::unknown;
  for (GpuRef gpu = 0; gpu < report.gpus.size(); ++gpu) {
    if (!has_been_through(run, report.gpus[gpu]) && report.gpu_verdicts[gpu] != Verdict::drain)
      report.gpu_verdicts[gpu] = Verdict::unknown;
  }
  std::erase_if(report.unchecked, [](const Unchecked& gap) { return gap.what == "infiniband"; });
  append(report.unchecked, std::move(not_run));
  for (const TestResult& result : run.results) {
    if (result.load && result.load->samples > 0 && !result.load->hottest_c)
      add_once(report.unchecked,
               Unchecked{"temperature", result.device.label() + " gives none, so heat could not stop its load"});
  }
  run.verdict = report.verdict;
  return verdict;
}

}  // namespace gpuward
