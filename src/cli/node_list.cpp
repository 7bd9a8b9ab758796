#include <algorithm>
#include <memory>
#include <set>

#include "cli/console.h"
#include "cli/node_commands.h"
#include "views/node_views.h"

namespace gpuward {
namespace {

int list_nodes(Fleet& fleet, const CommonOptions& common) {
  const auto frozen = fleet.scheduler.is_frozen();
  if (!frozen) return print_failure(frozen.error());
  FleetView view{.nodes = std::move(fleet.all), .is_frozen = *frozen, .shows_work = !fleet.is_kubernetes};
  view.automatic_drains =
      std::ranges::count_if(view.nodes, [](const NodeState& node) { return node.mark && node.mark->is_automatic(); });
  const std::set<std::string> named(fleet.named.begin(), fleet.named.end());
  std::erase_if(view.nodes, [&](const NodeState& node) { return !named.empty() && !named.contains(node.name); });
  return print_result(common.json ? render_fleet_json(view) : render_fleet_text(view, stdout_style()), 0);
}

}  // namespace

Command node_list_command() {
  const auto options = std::make_shared<FleetOptions>();
  return {.name = "list",
          .summary = "Show which nodes are out of service, by whom, and how far they have got",
          .examples = "  gpuward node list\n  gpuward node list gpu[01-16] --json",
          .options = options->with_nodes({}),
          .run = [options](const CommonOptions& common) {
            return with_fleet(common, *options, [&](Fleet& fleet) { return list_nodes(fleet, common); });
          }};
}

}  // namespace gpuward
