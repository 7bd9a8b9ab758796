#include <algorithm>
#include <memory>

#include "agent/mig/change.h"
#include "agent/mig/manager.h"
#include "agent/mig/undo_file.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/mig_commands.h"
#include "cli/progress.h"
#include "views/mig_views.h"

namespace gpuward {
namespace {

using mig::GpuPlan;
using mig::Outcome;

// A change of mode can reset the GPU.
constexpr Seconds kUsualTimeout{120};

int exit_status_for(Outcome outcome) {
  if (outcome == Outcome::planned || outcome == Outcome::unchanged || outcome == Outcome::changed) return 0;
  return outcome == Outcome::pending ? 1 : 2;
}

Text why_not_now(const std::vector<GpuPlan>& plans) {
  std::vector<std::string> reasons;
  for (const GpuPlan& plan : plans) {
    const Text why = plan.state.is_denied ? "the driver refuses this user; it takes root" : plan.state.why_busy();
    if (why && plan.changes()) reasons.push_back(fmt::format("{}: {}", plan.state.gpu.label(), *why));
  }
  return reasons.empty() ? Text() : join(reasons, "; ");
}

// Leaves the outcome at `planned` if nothing is in the way.
Result<void> look_for_refusal(const MigArguments& arguments, MigRun& run) {
  mig::Report& report = run.report;
  const auto manager = arguments.ignore_manager ? Text() : mig::find_manager(run.site);
  if (!manager)
    return fail("cannot tell whether mig-manager has this node: {}. If it has not, give --ignore-manager",
                manager.error().message);
  if (*manager) report.handover = hand_over(run.site, report.gpus);
  report.reason =
      *manager ? "mig-manager has this node, and would undo the change: " + **manager : why_not_now(report.gpus);
  if (report.reason) report.outcome = Outcome::refused;
  return {};
}

void add_notes(MigRun& run) {
  mig::Report& report = run.report;
  if (report.outcome == Outcome::restored)
    report.notes.emplace_back("Instances that were made again may have other UUIDs and device files.");
  if (report.outcome != Outcome::changed && report.outcome != Outcome::planned) return;
  if (report.outcome == Outcome::planned) report.notes.emplace_back("This was a dry run: nothing was changed.");
  report.notes.emplace_back("slurmd and Kubernetes' device plugin see a new layout only once they are restarted.");
  if (mig::manager_runs_at_boot(run.site.root)) {
    report.notes.emplace_back("nvidia-mig-manager.service is enabled, and will apply its own layout at the next boot.");
  } else if (std::ranges::any_of(report.gpus, &GpuPlan::is_enabled)) {
    report.notes.emplace_back("Instances do not survive a reboot or a reset: apply the layout again at each boot.");
  }
}

int apply(const MigArguments& arguments, const CommonOptions& common, MigRun& run) {
  mig::Report& report = run.report;
  if (report.outcome == Outcome::planned && std::ranges::none_of(report.gpus, &GpuPlan::changes)) {
    report.outcome = Outcome::unchanged;
    if (!common.dry_run) mig::UndoFile(run.site.state_dir).settle(report.gpus);
  }
  if (report.outcome == Outcome::planned) {
    if (const auto looked = look_for_refusal(arguments, run); !looked) return print_failure(looked.error());
  }
  if (report.outcome == Outcome::planned && !common.dry_run) {
    Progress progress;
    was_interrupted();
    change_layouts(run.site,
                   {.timeout = arguments.timeout.empty() ? std::max(run.timeout, kUsualTimeout) : run.timeout,
                    .may_wait_for_boot = arguments.at_reboot,
                    .is_interrupted = was_interrupted,
                    .on_step = [&](std::string_view step) { progress.show(step, Seconds(0)); }},
                   report);
  }
  add_mig_advice(run);
  add_notes(run);
  return print_result(common.json ? render_json(report) : render_plan_text(report, false, stdout_style()),
                      exit_status_for(report.outcome));
}

}  // namespace

Command mig_apply_command() {
  const auto arguments = std::make_shared<MigArguments>();
  return {
      .name = "apply",
      .summary = "Divide the GPUs as wanted, or leave them as they were",
      .examples = R"(  gpuward mig apply 3g.40gb 2g.20gb 1g.10gb:2 --gpus 4-7
  gpuward mig apply -f config.yaml -c all-balanced --dry-run
  gpuward mig apply off

Exit status: 0 the GPUs have the layout, 1 a reboot is needed, 2 impossible, refused or failed, 3 unreadable,
64 usage error.)",
      .options = {{"SLICE", &arguments->slices, "Profiles for each GPU, with :N for several; or off, or empty"},
                  {"-f,--file", &arguments->file, "Take them from mig-parted's config, or - for standard input",
                   "FILE"},
                  {"-c,--name", &arguments->name, "Which of the file's configs", "NAME"},
                  {"--gpus", &arguments->gpus, "Only these GPUs: indexes, ranges, UUIDs or PCI addresses", "LIST"},
                  {"--at-reboot", &arguments->at_reboot, "If no reset brings the new mode, leave it for the next boot"},
                  {"--ignore-manager", &arguments->ignore_manager, "Do not look for NVIDIA's mig-manager"},
                  {"--timeout", &arguments->timeout, "Give the driver this long for each step (default 2m)", "TIME"}},
      .run =
          [arguments](const CommonOptions& common) {
            if (!arguments->has_goal())
              return usage_error("name the slices, such as 3g.40gb 1g.10gb:2, or off; or give --file");
            return with_mig_plan(*arguments, common, [&](MigRun& run) { return apply(*arguments, common, run); });
          },
      .changes_things = true,
  };
}

}  // namespace gpuward
