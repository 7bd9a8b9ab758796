// `node drain` and `node resume`.

#include <list>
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
  FleetOptions fleet;
  std::string timeout;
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

// One node that has been drained, until it is idle.
struct Wait {
  static constexpr Seconds kLongestOutage{600};

  NodeOutcome& outcome;
  std::string awaited;
  Deadline patience = deadline_in(kLongestOutage);

  // True when there is no more to wait for.
  bool attend(const Fleet& fleet, bool evicts, Deadline deadline) {
    const auto end = [&](End how, std::string_view detail) {
      outcome = {outcome.node, how, fmt::format("{}, {}", outcome.detail, detail)};
      return true;
    };
    const auto node = fleet.scheduler.read_node(outcome.node);
    if (node) patience = deadline_in(kLongestOutage);
    if (!node && fleet.is_kubernetes && time_left(std::min(patience, deadline)) > Seconds(0)) {
      tell("Kubernetes: " + node.error().message);
      return false;
    }
    if (node && !node->is_out) return end(End::failed, "but someone has resumed it");
    const auto left = node.and_then([&](const NodeState& state) { return fleet.scheduler.clear_out(state, {evicts}); });
    if (!left) return end(End::unknown, "but " + left.error().message);
    if (!left->staying.empty() && left->awaited.empty())
      return end(End::done, "and has only services without GPUs, which --evict would move; " + left->staying);
    if (left->awaited.empty()) return end(End::done, fleet.is_kubernetes ? "and is empty" : "and has no job");
    if (time_left(deadline) == Seconds(0)) return end(End::failed, "but is still waiting for " + left->awaited);
    tell(left->awaited);
    return false;
  }

  void tell(const std::string& now_awaited) {
    if (std::exchange(awaited, now_awaited) != now_awaited)
      print_error(fmt::format("{}: waiting for {}", outcome.node, awaited));
  }
};

void wait_until_idle(const Fleet& fleet, bool evicts, Seconds timeout, std::vector<NodeOutcome>& outcomes) {
  const Deadline deadline = deadline_in(timeout);
  std::list<Wait> waits;
  for (NodeOutcome& outcome : outcomes) {
    if (outcome.end == End::done) waits.push_back({outcome});
  }
  for (Seconds pause{0.25};; pause = std::min({pause * 1.5, fleet.config.remedy.poll, Seconds(evicts ? 5 : 10)})) {
    waits.remove_if([&](Wait& wait) { return wait.attend(fleet, evicts, deadline); });
    if (waits.empty()) return;
    std::this_thread::sleep_for(std::min(pause, time_left(deadline)));
  }
}

void rehearse_eviction(const Fleet& fleet, NodeOutcome& outcome) {
  if (outcome.end != End::unchanged) return;
  const auto left = fleet.scheduler.clear_out({outcome.node}, {.evicts = true, .dry_run = true});
  if (!left) outcome = {outcome.node, End::unknown, left.error().message};
  if (left && !left->awaited.empty()) outcome.detail += ", evicting " + left->awaited;
}

int run_drain(const DrainOptions& options, const CommonOptions& common) {
  constexpr Seconds kForEver{3650.0 * 86400};
  const bool evicts = options.fleet.evicts;
  if (!options.fleet.name_nodes()) return usage_error("name the nodes, as in: gpuward node drain gpu[01-04]");
  const auto timeout = options.timeout.empty() ? kForEver : parse_duration(options.timeout);
  if (!timeout || *timeout > kForEver) return usage_error("--timeout must be a time such as 2h");
  if (!options.timeout.empty() && !options.wait && !evicts) return usage_error("--timeout is for --wait or --evict");
  return with_fleet(common, options.fleet, [&](const Fleet& fleet) {
    const Requests requests{fleet.scheduler, common.dry_run};
    auto outcomes = for_each_node(fleet, [&](const std::string& node) {
      NodeOutcome outcome = requests.drain(node, {options.reason, Tag::manual});
      if (evicts) rehearse_eviction(fleet, outcome);
      return outcome;
    });
    if (options.wait || evicts) wait_until_idle(fleet, evicts, *timeout, outcomes);
    return print_outcomes(outcomes, common);
  });
}

int run_resume(const DrainOptions& options, const CommonOptions& common) {
  if (!options.fleet.name_nodes()) return usage_error("name the nodes, as in: gpuward node resume gpu[01-04]");
  return with_fleet(common, options.fleet, [&](const Fleet& fleet) {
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
          .summary = "Keep new work off nodes until a person resumes them",
          .examples =
              "  gpuward node drain gpu[01-04] --reason 'new cables' --wait\n  gpuward node drain -l pool=inference "
              "--evict --timeout 30m",
          .options = options->fleet.with_nodes(
              {{"--reason", &options->reason, "Why, for whoever looks at the node", "TEXT"},
               {"--wait", &options->wait, "Return only when their jobs or pods have ended"},
               {"--evict", &options->fleet.evicts,
                "On Kubernetes, evict their pods as budgets allow, and wait until they have gone"},
               {"--timeout", &options->timeout, "Stop waiting after this time, with status 2", "TIME"}}),
          .run = [options](const CommonOptions& common) { return run_drain(*options, common); },
          .changes_things = true};
}

Command node_resume_command() {
  const auto options = std::make_shared<DrainOptions>();
  return {.name = "resume",
          .summary = "Return nodes that gpuward drained",
          .examples = "  gpuward node resume gpu07\n  gpuward node resume gpu07 --test 3",
          .options = options->fleet.with_nodes({{"--test",
                                                 &options->test_level,
                                                 "Have each node's agent test it, and return it only if it passes",
                                                 "LEVEL",
                                                 {"1", "2", "3"}}}),
          .run = [options](const CommonOptions& common) { return run_resume(*options, common); },
          .changes_things = true};
}

}  // namespace gpuward
