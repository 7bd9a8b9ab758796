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

bool has_passed_commands(const TestRun& run, const StandingFailure& failure) {
  const auto is_on_its_gpu = [&](const TestResult& result) { return result.device.gpu == failure.device.gpu; };
  return run.is_whole_level && run.level >= failure.finding.test_level &&
         (run.is_whole_node || std::ranges::any_of(run.results, is_on_its_gpu)) &&
         std::ranges::count(run.commands, CommandResult::End::not_run, &CommandResult::end) == 0;
}

// Pairs are tested in turn, and a GPU heats up over all of them.
double seconds_of(const TestResult& result, const TestRun& run, const StandingFailure& failure) {
  if (!result.peer || failure.finding.id != "test-overheated") return result.seconds;
  double seconds = 0;
  for (const TestResult& other : run.results) seconds += other.kind == result.kind ? other.seconds : 0;
  return seconds;
}

bool disproves(const TestRun& run, const StandingFailure& failure) {
  constexpr double kLongEnough = 0.8;
  if (failure.is_of_a_command) return has_passed_commands(run, failure);
  const bool was_slow = failure.finding.id.ends_with("-slow");
  bool has_passed = false;
  for (const TestResult& result : run.results) {
    if (!bears_on(result, failure)) continue;
    const bool is_pass = was_slow ? result.end == TestEnd::passed && !result.setting.empty()
                                  : result.end == TestEnd::passed || result.end == TestEnd::slow;
    if (!is_pass || seconds_of(result, run, failure) < failure.seconds * kLongEnough) return false;
    has_passed = true;
  }
  // A peer that is not in a run of the whole node has been taken out.
  const auto took_part = [&](const std::string& peer) {
    return run.is_whole_node || std::ranges::any_of(run.results, [&](const TestResult& result) {
             return result.kind == failure.kind && result.device.gpu == peer;
           });
  };
  return has_passed && (!failure.peer || took_part(failure.peer->gpu)) &&
         std::ranges::all_of(failure.bad_links_to, took_part);
}

bool has_gpu(const TestWindow& window, const std::optional<PciAddress>& device) {
  return device && std::ranges::any_of(window.gpus, [&](const PciAddress& gpu) { return gpu.same_slot(*device); });
}

}  // namespace

void drop_outdated_failures(TestRecord& record, const TestRun& run, const std::vector<StandingFailure>& found) {
  std::erase_if(record.failures, [&](const StandingFailure& old) {
    return disproves(run, old) || std::ranges::any_of(found, [&](const StandingFailure& fresh) {
             return fresh.finding.id == old.finding.id && fresh.finding.subject == old.finding.subject &&
                    fresh.device.gpu == old.device.gpu;
           });
  });
}

void update_failures(TestRecord& record, const TestRun& run, const std::vector<StandingFailure>& found) {
  constexpr std::size_t kMostFailures = 512;
  drop_outdated_failures(record, run, found);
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
    const bool is_replaced =
        (!gpu && !failure.device.gpu.empty()) || (failure.peer && !view.node.gpu_with_uuid(failure.peer->gpu));
    if (is_replaced) continue;
    Finding& finding = findings.emplace_back(failure.finding);
    finding.gpu = gpu;
    finding.also_affects.clear();  // a bundle could name any
    if (gpu) finding.pci = view.node.gpus[*gpu].pci;
  }
}

}  // namespace gpuward
