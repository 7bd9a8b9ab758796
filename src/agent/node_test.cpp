#include "agent/node_test.h"

#include <unistd.h>

#include <algorithm>

#include "base/lists.h"
#include "diag/commands.h"
#include "diag/test_log.h"
#include "rules/test_record.h"
#include "rules/test_verdict.h"
#include "sources/live_node.h"
#include "store/test_store.h"

namespace gpuward {
namespace {

TestPlan plan_for(const TestRequest& request, const Config& config, std::vector<Target> targets) {
  TestPlan plan{.targets = std::move(targets),
                .hang_after = config.test.hang_after,
                .driver_timeout = config.timeout,
                .stop_temperature_c = config.test.stop_temperature_c};
  for (std::size_t i = 0; i < names_of(TestKind{}).size(); ++i) {
    const auto kind = static_cast<TestKind>(i);
    if (request.only.empty() ? traits_of(kind).level > request.level : !holds(request.only, kind)) continue;
    plan.tests.push_back(kind);
    plan.duration += Seconds(traits_of(kind).seconds);
  }
  if (request.only.empty()) plan.duration = config.test.durations.at(request.level - 1).value_or(plan.duration);
  plan.duration = request.duration.value_or(plan.duration);
  return plan;
}

TestWindow window_for(const TestPlan& plan, const std::vector<TestCommand>& commands, const Snapshot& node,
                      const std::string& root) {
  Seconds longest = plan.duration + 3 * plan.hang_after;
  for (const TestCommand& command : commands) longest += command.timeout;
  TestWindow window{.id = unix_time_now() * 10'000'000 + ::getpid(),
                    .boot_id = read_boot_id(root),
                    .after_uptime = newest_log_time(node),
                    .ends_by = unix_time_now() + static_cast<std::int64_t>(longest.count())};
  for (const Target& target : plan.targets) {
    // On a GPU that is shared with other work, nobody can say whose an Xid is.
    const auto gpu = target.is_shared || target.device.mig ? std::nullopt : node.gpu_with_uuid(target.device.gpu);
    if (const auto address = gpu ? node.gpus[*gpu].pci : std::nullopt) add_once(window.gpus, *address);
  }
  return window;
}

// A window is kept only if something was logged in it, so that a test before every job fills nothing.
void close_window(TestRecord& record, TestWindow window, const Snapshot& node) {
  constexpr std::size_t kMostWindows = 256;
  record = as_of(std::move(record), window.boot_id, unix_time_now());
  std::erase_if(record.windows, [&](const TestWindow& other) { return other.id == window.id; });
  if (node.codes_seen.empty()) return;
  window.until_uptime = newest_log_time(node);
  if (record.windows.size() >= kMostWindows) record.windows.erase(record.windows.begin());
  record.windows.push_back(std::move(window));
}

}  // namespace

Result<TestOutcome> test_node(const TestRequest& request, const Config& config, const TestObserver& observer) {
  const double started = steady_seconds();
  TestRun run{.level = request.level,
              .started_at = unix_time_now(),
              .is_whole_level = request.only.empty(),
              .is_whole_node = request.choice.list.empty()};
  Snapshot node = read_live_node({.root = request.root, .timeout = config.timeout});
  TestLog log(request.root);
  auto targets = choose_targets(node.gpus, request.choice);
  if (!targets) return fail(targets.error());
  const TestPlan plan = plan_for(request, config, std::move(*targets));
  const auto commands =
      request.only.empty() ? config.test.commands_for(node.host, request.level) : std::vector<TestCommand>{};

  const TestStore store(request.state_dir);
  std::vector<Unchecked> gaps;
  const auto note = [&](const Result<void>& done) {
    if (!done) add_once(gaps, Unchecked{"test-results", done.error().message});
  };
  Snapshot before = node;
  note(store.read_record().map([&](TestRecord record) {
    before.tests = as_of(std::move(record), read_boot_id(request.root), unix_time_now());
  }));
  const TestWindow window = window_for(plan, commands, node, request.root);
  if (!plan.targets.empty()) note(store.update([&](TestRecord& record) { record.windows.push_back(window); }));
  node.boots.clear();
  node.codes_seen.clear();

  const TestObserver reading_along{[&](std::string_view test, Seconds left) {
                                     log.read_new();
                                     observer.on_progress(test, left);
                                   },
                                   observer.wants_to_stop};
  Text stopped_by;
  std::vector<GpuWatch::Xid> xids;
  {
    // Its watcher holds the driver, which a command such as dcgmi diag may need for itself.
    TestRunner runner(plan, node, reading_along);
    run.results = runner.run();
    stopped_by = runner.stopped_by();
    xids = runner.take_xids();
  }
  if (!stopped_by && std::ranges::any_of(run.results, is_failure, &TestResult::end))
    stopped_by = "an earlier test failed";
  for (const TestCommand& command : commands) {
    run.commands.push_back(stopped_by ? CommandResult{.name = command.name, .detail = stopped_by}
                                      : run_test_command(command, plan.targets, reading_along, node));
  }
  log.add_to(node, xids);
  run.seconds = steady_seconds() - started;

  if (request.new_baseline) {
    for (TestResult& result : run.results) result.usual_speed = result.speed;
  } else {
    note(store.recall_usual_speeds(run.results));
  }
  TestVerdict verdict =
      judge_tests(std::move(before), node, run, config.policy_for(node.host, run.started_at), config.agent.thresholds);
  const auto conclude = [&](TestRecord& record) {
    update_failures(record, run, verdict.failures);
    close_window(record, window, node);
  };
  if (!plan.targets.empty()) note(store.update(conclude, &run, request.new_baseline));
  append(verdict.report.unchecked, std::move(gaps));
  return TestOutcome{std::move(run), std::move(verdict.report)};
}

}  // namespace gpuward
