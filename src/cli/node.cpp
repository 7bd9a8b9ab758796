#include <algorithm>
#include <set>

#include "agent/life_cycle/site.h"
#include "base/host_list.h"
#include "cli/console.h"
#include "cli/node_commands.h"
#include "cli/settings.h"
#include "views/node_views.h"

namespace gpuward {

int with_fleet(const CommonOptions& common, const std::string& host_list, const std::function<int(Fleet&)>& act) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const auto names = expand_host_list(host_list);
  if (!names) return usage_error(names.error().message);
  const auto scheduler = Site{*config, common.root, state_dir_of(common, *config)}.scheduler();
  auto all = scheduler->read_fleet();
  if (!all) return print_failure(all.error());

  Fleet fleet{*config, *scheduler, std::move(*all)};
  std::set<std::string_view> known;
  for (const NodeState& node : fleet.all) known.insert(node.name);
  std::set<std::string_view> seen;
  std::vector<std::string> unknown;
  for (const std::string& name : *names) {
    if (seen.insert(name).second) (known.contains(name) ? fleet.named : unknown).push_back(name);
  }
  if (!unknown.empty()) return usage_error("Slurm has no such node in any partition: " + compress_host_list(unknown));
  return act(fleet);
}

int print_outcomes(const std::vector<NodeOutcome>& outcomes, const CommonOptions& common) {
  int status = 0;
  for (const NodeOutcome& outcome : outcomes) status = std::max(status, static_cast<int>(outcome.end) - 1);
  return print_result(common.json ? render_outcomes_json(outcomes) : render_outcomes_text(outcomes), status);
}

Command node_command() {
  return {
      .name = "node",
      .summary = "Drain, test, maintain and return nodes",
      .examples = "  gpuward node list\n  gpuward node drain gpu[01-04] --reason 'new cables'",
      .subcommands = {node_list_command(), node_drain_command(), node_resume_command(), node_maintain_command(),
                      node_freeze_command(true), node_freeze_command(false), node_accept_command()},
  };
}

}  // namespace gpuward
