#include <memory>

#include "cli/console.h"
#include "cli/node_commands.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

int set_frozen(const Fleet& fleet, bool freezes, const CommonOptions& common) {
  Scheduler& scheduler = fleet.scheduler;
  const auto was_frozen = scheduler.is_frozen();
  if (!was_frozen) return print_failure(was_frozen.error());
  const bool changes = *was_frozen != freezes && !common.dry_run;
  // Kubernetes can be frozen for the agents of one namespace, and not of another.
  const bool sets = changes || (fleet.is_kubernetes && !common.dry_run);
  if (const auto set = sets ? scheduler.set_frozen(freezes) : Result<void>(); !set) return print_failure(set.error());
  const std::string text = fmt::format("Automatic action {} {}.",
                                       changes                  ? "is"
                                       : *was_frozen == freezes ? "was already"
                                                                : "would be",
                                       freezes ? "frozen on all nodes" : "allowed");
  return print_result(common.json ? render_done_json(text, changes) : text + '\n', 0);
}

}  // namespace

Command node_freeze_command(bool freezes) {
  const auto options = std::make_shared<FleetOptions>();
  return {.name = freezes ? "freeze" : "thaw",
          .summary = freezes ? "Stop all automatic drains, remedies, tests and resumes, on all nodes" : "Restart them",
          .options = options->with_scheduler({}),
          .run =
              [freezes, options](const CommonOptions& common) {
                return with_fleet(common, *options, [&](Fleet& fleet) { return set_frozen(fleet, freezes, common); });
              },
          .changes_things = true};
}

}  // namespace gpuward
