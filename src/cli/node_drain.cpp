// `node drain` and `node resume`.

#include <memory>
#include <thread>

#include "agent/life_cycle/requests.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/node_commands.h"

namespace gpuward {
namespace {

using End = NodeOutcome::End;

struct DrainOptions {
  std::string nodes;
  std::string reason = "drained by hand";
  std::string test_level;
  bool wait = false;
};

// A scheduler that is down or refuses would do the same for each node, and slowly.
std::vector<NodeOutcome> for_each_node(const Fleet& fleet, const std::function<NodeOutcome(const std::string&)>& ask) {
  std::vector<NodeOutcome> outcomes;
  for (const std::string& node : fleet.named) {
    const bool has_failed = !outcomes.empty() && outcomes.back().end == End::unknown;
    outcomes.push_back(has_failed ? NodeOutcome{node, End::unknown, "not tried"} : ask(node));
  }
  return outcomes;
}

void wait_until_idle(const Fleet& fleet, NodeOutcome& outcome) {
  for (bool has_said = false; outcome.end == End::done;) {
    const auto has_work = fleet.scheduler.has_work(outcome.node);
    if (!has_work) outcome = {outcome.node, End::unknown, "drained, but " + has_work.error().message};
    if (!has_work.value_or(false)) break;
    if (!std::exchange(has_said, true)) print_error(outcome.node + ": waiting for its jobs to end");
    std::this_thread::sleep_for(std::min(fleet.config.remedy.poll, Seconds(10)));
  }
  if (outcome.end == End::done) outcome.detail += ", and has no job";
}

int run_drain(const DrainOptions& options, const CommonOptions& common) {
  if (options.nodes.empty()) return usage_error("name the nodes, as in: gpuward node drain gpu[01-04]");
  return with_fleet(common, options.nodes, [&](const Fleet& fleet) {
    const Requests requests{fleet.scheduler, common.dry_run};
    auto outcomes = for_each_node(fleet, [&](const std::string& node) {
      return requests.drain(node, {options.reason, Tag::manual});
    });
    for (NodeOutcome& outcome : outcomes) {
      if (options.wait) wait_until_idle(fleet, outcome);
    }
    return print_outcomes(outcomes, common);
  });
}

int run_resume(const DrainOptions& options, const CommonOptions& common) {
  if (options.nodes.empty()) return usage_error("name the nodes, as in: gpuward node resume gpu[01-04]");
  return with_fleet(common, options.nodes, [&](const Fleet& fleet) {
    const Requests requests{fleet.scheduler, common.dry_run};
    const Number level = parse_integer(options.test_level);
    const auto ask = [&](const std::string& node) {
      return level ? requests.request_test(node, *level) : requests.resume(node);
    };
    return print_outcomes(for_each_node(fleet, ask), common);
  });
}

}  // namespace

Command node_drain_command() {
  const auto options = std::make_shared<DrainOptions>();
  return {.name = "drain",
          .summary = "Keep new jobs off nodes until a person resumes them; running jobs go on",
          .examples = "  gpuward node drain gpu[01-04] --reason 'new cables' --wait",
          .options = {{"NODES", &options->nodes, "A host list"},
                      {"--reason", &options->reason, "Why, for whoever reads sinfo", "TEXT"},
                      {"--wait", &options->wait, "Return only when their jobs have ended"}},
          .run = [options](const CommonOptions& common) { return run_drain(*options, common); },
          .changes_things = true};
}

Command node_resume_command() {
  const auto options = std::make_shared<DrainOptions>();
  return {.name = "resume",
          .summary = "Return nodes that gpuward drained",
          .examples = "  gpuward node resume gpu07\n  gpuward node resume gpu07 --test 3",
          .options = {{"NODES", &options->nodes, "A host list"},
                      {"--test",
                       &options->test_level,
                       "Have each node's agent test it, and return it only if it passes",
                       "LEVEL",
                       {"1", "2", "3"}}},
          .run = [options](const CommonOptions& common) { return run_resume(*options, common); },
          .changes_things = true};
}

}  // namespace gpuward
