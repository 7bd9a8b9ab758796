#include "rules/test_record.h"

#include <algorithm>

#include "base/lists.h"
#include "rules/assessment.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

bool bears_on(const TestResult& result, const StandingFailure& failure) {
  const auto covers = [](const std::optional<TestDevice>& tested, const TestDevice& failed) {
    return tested && tested->gpu == failed.gpu && (!tested->mig || tested->mig == failed.mig);
  };
  const auto has_end = [&](const TestDevice& failed) {
    return covers(result.device, failed) || covers(result.peer, failed);
  };
  // An all-reduce that passes has a result for each GPU, and none for a pair.
  return result.kind == failure.kind && has_end(failure.device) &&
         (!failure.peer || !result.peer || has_end(*failure.peer));
}

bool disproves(const TestRun& run, const StandingFailure& failure) {
  constexpr double kLongEnough = 0.8;
  const bool was_slow = failure.finding.id.ends_with("-slow");
  bool has_passed = false;
  for (const TestResult& result : run.results) {
    if (!bears_on(result, failure)) continue;
    const bool is_pass = was_slow ? result.end == TestEnd::passed && !result.setting.empty()
                                  : result.end == TestEnd::passed || result.end == TestEnd::slow;
    if (!is_pass || result.seconds < failure.seconds * kLongEnough) return false;
    has_passed = true;
  }
  const auto has_peer = [&](const TestResult& result) {
    return result.kind == failure.kind && result.device.gpu == failure.peer->gpu;
  };
  return has_passed && (!failure.peer || std::ranges::any_of(run.results, has_peer));
}

bool has_gpu(const TestWindow& window, const std::optional<PciAddress>& device) {
  return device && std::ranges::any_of(window.gpus, [&](const PciAddress& gpu) { return gpu.same_slot(*device); });
}

}  // namespace

void update_failures(TestRecord& record, const TestRun& run, const std::vector<StandingFailure>& found) {
  constexpr std::size_t kMostFailures = 512;
  std::erase_if(record.failures, [&](const StandingFailure& old) {
    return disproves(run, old) || std::ranges::any_of(found, [&](const StandingFailure& fresh) {
             return fresh.finding.id == old.finding.id && fresh.finding.subject == old.finding.subject &&
                    fresh.device.gpu == old.device.gpu;
           });
  });
  for (StandingFailure failure : found) {
    failure.finding.gpu.reset();
    failure.finding.evidence.push_back(
        {"history", format_utc(run.started_at, "found by gpuward test on %F at %R UTC")});
    if (record.failures.size() == kMostFailures) record.failures.erase(record.failures.begin());
    record.failures.push_back(std::move(failure));
  }
}

TestRecord as_of(TestRecord record, const Text& boot_id, std::int64_t now) {
  std::erase_if(record.windows, [&](const TestWindow& window) {
    return window.boot_id != boot_id || (!window.until_uptime && window.ends_by < now);
  });
  const auto is_of_another_boot = [&](const auto& entry) { return entry.boot_id != boot_id; };
  std::erase_if(record.resets, is_of_another_boot);
  std::erase_if(record.leftovers, is_of_another_boot);
  return record;
}

void drop_provoked_events(const TestRecord& record, std::vector<BootLog>& current_boots) {
  if (record.windows.empty()) return;
  const auto is_provoked = [&](const Event& event) {
    const auto holds_it = [&](const TestWindow& window) {
      return has_gpu(window, event.signature.device) && event.first.uptime > window.after_uptime &&
             (!window.until_uptime || event.last.uptime <= window.until_uptime);
    };
    return event.signature.kind == EventKind::xid && std::ranges::any_of(record.windows, holds_it) &&
           holds(std::array<std::string_view, 3>{"application-fault", "channel-cleanup", "context-switch-timeout"},
                 std::string_view(assess(event.signature).handling.id));
  };
  for (BootLog& boot : current_boots) boot.log.erase_if(is_provoked);
}

bool is_under_test(const TestRecord& record, const Gpu& gpu) {
  return std::ranges::any_of(
      record.windows, [&](const TestWindow& window) { return !window.until_uptime && has_gpu(window, gpu.pci); });
}

void judge_test_record(const NodeView& view, Findings& findings) {
  for (const StandingFailure& failure : view.node.tests.failures) {
    const auto gpu = view.node.gpu_with_uuid(failure.device.gpu);
    if (!gpu || (failure.peer && !view.node.gpu_with_uuid(failure.peer->gpu))) continue;  // it has been replaced
    Finding& finding = findings.emplace_back(failure.finding);
    finding.gpu = gpu;
    finding.also_affects.clear();  // a bundle could name any
    finding.pci = view.node.gpus[*gpu].pci;
  }
}

}  // namespace gpuward
