#include <algorithm>
#include <set>

#include "agent/life_cycle/site.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/host_list.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/node_commands.h"
#include "cli/settings.h"
#include "views/node_views.h"

namespace gpuward {
namespace {

bool has_slurm(const Site& site) {
  const std::string path = environment_variable("PATH").value_or("");
  const auto has_sinfo = [](std::string_view folder) { return path_exists(fmt::format("{}/sinfo", folder)); };
  return site.config.slurm.folder || site.slurm_conf() || std::ranges::any_of(split(path, ':'), has_sinfo);
}

// Unlike the agent, a person's command may go by the kubeconfig that happens to be there.
SchedulerKind choose_scheduler(const FleetOptions& options, const Site& site) {
  if (const auto named = enum_named<SchedulerKind>(options.scheduler)) return *named;
  if (options.cluster.are_given() || site.is_on_kubernetes()) return SchedulerKind::kubernetes;
  if (site.config.remedy.scheduler) return SchedulerKind::slurm;
  const bool has_cluster = k8s::has_a_kubeconfig() || environment_variable("KUBECONFIG") || k8s::is_in_a_pod();
  const bool wants_it = options.evicts || !options.selector.empty() || !has_slurm(site);
  return has_cluster && wants_it ? SchedulerKind::kubernetes : SchedulerKind::slurm;
}

Result<std::vector<std::string>> select_nodes(Scheduler& scheduler, const std::string& selector) {
  const auto nodes = scheduler.select(selector);
  if (!nodes) return fail(nodes.error());
  if (nodes->empty()) return fail("no node has the labels {}", selector);
  std::vector<std::string> names;
  for (const NodeState& node : *nodes) names.push_back(node.name);
  return names;
}

}  // namespace

std::vector<Option> FleetOptions::with_scheduler(std::vector<Option> options) {
  options.push_back({"--scheduler", &scheduler, "Where both are at hand", "NAME", {"slurm", "kubernetes"}});
  return cluster.added_to(std::move(options));
}

std::vector<Option> FleetOptions::with_nodes(std::vector<Option> options) {
  options.insert(options.begin(),
                 {{"NODES", &nodes, "A host list"},
                  {"-l,--selector", &selector, "Instead, the Kubernetes nodes with these labels", "LABELS"}});
  return with_scheduler(std::move(options));
}

int with_fleet(const CommonOptions& common, const FleetOptions& options, const std::function<int(Fleet&)>& act) {
  auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  if (!options.nodes.empty() && !options.selector.empty()) return usage_error("give nodes or --selector, not both");
  auto names = expand_host_list(options.nodes);
  if (!names) return usage_error(names.error().message);
  const Site site{*config, common.root, state_dir_of(common, *config)};
  options.cluster.apply_to(*config);
  config->remedy.scheduler = choose_scheduler(options, site);
  if (!site.is_on_kubernetes() && (options.evicts || !options.selector.empty()))
    return usage_error("--evict and --selector are for Kubernetes; give --kubeconfig");
  const auto scheduler = site.scheduler();
  if (!options.selector.empty()) names = select_nodes(*scheduler, options.selector);
  if (!names) return print_failure(names.error());
  auto all = scheduler->read_fleet();
  if (!all) return print_failure(all.error());

  Fleet fleet{*config, *scheduler, site.is_on_kubernetes(), std::move(*all)};
  std::set<std::string_view> known;
  for (const NodeState& node : fleet.all) known.insert(node.name);
  std::set<std::string_view> seen;
  std::vector<std::string> unknown;
  for (const std::string& name : *names) {
    if (seen.insert(name).second) (known.contains(name) ? fleet.named : unknown).push_back(name);
  }
  if (unknown.empty()) return act(fleet);
  return usage_error(
      (fleet.is_kubernetes ? "Kubernetes has no such node: " : "Slurm has no such node in any partition: ") +
      compress_host_list(unknown));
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
