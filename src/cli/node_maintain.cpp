#include <algorithm>
#include <memory>
#include <set>

#include "agent/life_cycle/maintenance.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/node_commands.h"
#include "cli/progress.h"

namespace gpuward {
namespace {

struct MaintainOptions {
  FleetOptions fleet;
  std::vector<std::string> command;
  std::string reason = "maintenance";
  std::string at_once = "1";
  std::string level = "2";
  std::string timeout = "1h";
  bool reboot = false;
};

std::vector<NodeOutcome> rehearse(const Fleet& fleet, const MaintenancePlan& plan) {
  std::vector<NodeOutcome> outcomes;
  for (const std::string& name : plan.nodes) {
    const NodeState& node = *std::ranges::find(fleet.all, name, &NodeState::name);
    outcomes.push_back(
        can_maintain(node, plan)
            ? NodeOutcome{name, NodeOutcome::End::unchanged,
                          "would be drained for: " + replace_all(join(plan.command, " "), "{}", name)}
            : NodeOutcome{name, NodeOutcome::End::skipped, "it is out of service already: " + node.reason});
  }
  return outcomes;
}

int run_maintain(const MaintainOptions& options, const CommonOptions& common) {
  if (!options.fleet.name_nodes() || options.command.empty() || options.command.front().empty())
    return usage_error("give nodes and a command, as in: gpuward node maintain gpu[01-16] -- ssh {} update-driver");
  const Number at_once = parse_integer(options.at_once);
  if (!(at_once >= 1 && at_once <= 256)) return usage_error("--at-once must be from 1 to 256");
  const auto timeout = parse_duration(options.timeout);
  if (!timeout || *timeout > Seconds(7 * 86400)) return usage_error("--timeout must be a time such as 2h, up to 7d");

  return with_fleet(common, options.fleet, [&](const Fleet& fleet) {
    const MaintenancePlan plan{.nodes = fleet.named,
                               .command = options.command,
                               .reason = options.reason,
                               .at_once = static_cast<std::size_t>(at_once.value_or(1)),
                               .test_level = parse_integer(options.level).value_or(0),
                               .reboots = options.reboot,
                               .evicts = options.fleet.evicts,
                               .is_on_kubernetes = fleet.is_kubernetes,
                               .timeout = *timeout,
                               .poll = std::min(fleet.config.remedy.poll, Seconds(2))};
    if (common.dry_run) return print_outcomes(rehearse(fleet, plan), common);
    was_interrupted();
    std::set<std::string> begun;
    const auto tell = [&](const std::string& node, std::string_view news) {
      if (begun.insert(node).second && plan.nodes.size() > 1)
        print_error(fmt::format("{}: node {} of {}", node, begun.size(), plan.nodes.size()));
      print_error(fmt::format("{}: {}", node, news));
    };
    return print_outcomes(maintain(fleet.scheduler, plan, {tell, was_interrupted}), common);
  });
}

}  // namespace

Command node_maintain_command() {
  const auto options = std::make_shared<MaintainOptions>();
  return {
      .name = "maintain",
      .summary = "Drain, run a command, test and resume, a few nodes at a time",
      .examples = R"(  gpuward node maintain gpu[01-16] --at-once 2 --reboot -- ssh {} apt-get -y upgrade
  gpuward node maintain gpu07 --level 3 -- ansible-playbook -l {} firmware.yml
  gpuward node maintain -l site=edge-3 --evict -- ssh {} update-firmware

The command follows "--". It runs here, without a shell, and {} stands for the node.
Exit status: 0 all done, 1 some were skipped, 2 one failed, 3 the scheduler failed, 64 usage error.)",
      .options = options->fleet.with_nodes(
          {{"--at-once", &options->at_once, "How many nodes are out at a time (default 1)", "COUNT"},
           {"--level", &options->level, "The test that each must pass (default 2)", "LEVEL", {"0", "1", "2", "3"}},
           {"--reboot", &options->reboot, "Reboot each through the scheduler after the command"},
           {"--evict", &options->fleet.evicts, "On Kubernetes, evict pods rather than let them finish"},
           {"--reason", &options->reason, "Why, for whoever looks at the node", "TEXT"},
           {"--timeout", &options->timeout, "For the command, the reboot and the test, each (default 1h)", "TIME"}}),
      .run = [options](const CommonOptions& common) { return run_maintain(*options, common); },
      .changes_things = true,
      .program = &options->command};
}

}  // namespace gpuward
