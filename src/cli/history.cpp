#include <algorithm>
#include <memory>

#include "cli/console.h"
#include "cli/fleet_history.h"
#include "cli/settings.h"
#include "store/history_store.h"
#include "store/life_cycle_store.h"
#include "store/test_store.h"
#include "views/agent_views.h"
#include "views/node_views.h"
#include "views/test_views.h"

namespace gpuward {
namespace {

// An address means the GPU that was last there.
Result<void> keep_only(const std::string& gpu, NodeMemory& history) {
  const auto address = parse_pci_address(gpu);
  std::erase_if(history.gpus,
                [&](const KnownGpu& known) { return address ? known.pci != address : !known.uuid.starts_with(gpu); });
  if (history.gpus.empty() || (!address && history.gpus.size() > 1))
    return fail("'{}' is not the UUID or PCI address of one GPU that the agent has seen", gpu);
  history.gpus = {*std::ranges::max_element(history.gpus, {}, &KnownGpu::last_seen)};
  std::erase_if(history.incidents,
                [&](const Incident& incident) { return incident.finding.uuid != history.gpus[0].uuid; });
  return {};
}

int show_tests(const HistoryOptions& options, const std::string& state_dir, bool as_json) {
  if (!options.subject.empty() && !options.subject.starts_with("GPU-"))
    return usage_error("with --tests, name a GPU by its UUID");
  auto runs = TestStore(state_dir).read_runs();
  if (!runs) return print_failure(runs.error());
  const auto span = parse_duration(options.since);
  for (TestRun& run : *runs)
    std::erase_if(run.results,
                  [&](const TestResult& result) { return !result.device.gpu.starts_with(options.subject); });
  std::erase_if(*runs, [&](const TestRun& run) {
    return run.results.empty() || (span && Seconds(unix_time_now() - run.started_at) > *span);
  });
  return print_result(as_json ? render_past_tests_json(*runs) : render_past_tests_text(*runs, stdout_style()), 0);
}

int show_steps(const HistoryOptions& options, const std::string& state_dir, bool as_json) {
  if (!options.subject.empty() || options.tests) return usage_error("--steps goes with neither a GPU nor --tests");
  auto steps = LifeCycleStore(state_dir).read_steps();
  if (!steps) return print_failure(steps.error());
  if (const auto span = parse_duration(options.since))
    std::erase_if(*steps, [&](const Step& step) { return step.at < precise_time_now() - span->count(); });
  return print_result(as_json ? render_steps_json(*steps) : render_steps_text(*steps, stdout_style()), 0);
}

int run_history(const HistoryOptions& options, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const auto span = parse_duration(options.since);
  if (!options.since.empty() && !span) return usage_error("--since must be a time such as 7d");
  if (options.hub.are_given()) return show_fleet_history(options, common);
  if (options.ticket) return usage_error("--ticket goes with --hub URL");
  if (options.steps) return show_steps(options, state_dir_of(common, *config), common.json);
  if (options.tests) return show_tests(options, state_dir_of(common, *config), common.json);
  auto history = read_history(state_dir_of(common, *config));
  if (!history) return print_failure(history.error());
  if (const auto kept = options.subject.empty() ? Result<void>() : keep_only(options.subject, *history); !kept)
    return usage_error(kept.error().message);
  if (span) {
    const auto from = unix_time_now() - static_cast<std::int64_t>(span->count());
    std::erase_if(history->incidents,
                  [&](const Incident& incident) { return incident.cleared_at && incident.cleared_at < from; });
    for (KnownGpu& gpu : history->gpus) {
      std::erase_if(gpu.days, [&](const GpuDay& day) {
        return day.started_at + static_cast<std::int64_t>(kSecondsPerDay) < from;
      });
    }
  }
  return print_result(common.json ? render_history_json(*history)
                                  : render_history_text(*history, !options.subject.empty(), stdout_style()),
                      0);
}

}  // namespace

Command history_command() {
  const auto options = std::make_shared<HistoryOptions>();
  return {
      .name = "history",
      .summary = "Show this node's incidents and baseline, or one GPU's days",
      .examples = R"(  gpuward history --since 7d
  gpuward history 0000:3b:00.0
  gpuward history --hub https://hub:9410 GPU-5fd4            a GPU, from node to node
  gpuward history --hub https://hub:9410 GPU-5fd4 --ticket   what its vendor needs)",
      .options = options->hub.after(
          {{"GPU", &options->subject, "A UUID or its start; a PCI address, or with --hub a serial number or a node"},
           {"--since", &options->since, "Leave out what ended longer ago than this", "TIME"},
           {"--tests", &options->tests, "Show the results of gpuward test instead"},
           {"--steps", &options->steps, "Show the steps of the node's life cycle instead, each with its cause"},
           {"--ticket", &options->ticket, "With --hub, write a hardware ticket for the GPU instead"}},
          "Ask this hub, for the whole fleet's past"),
      .run = [options](const CommonOptions& common) { return run_history(*options, common); },
  };
}

}  // namespace gpuward
