#include "agent/mig/change.h"

#include <algorithm>

#include "agent/life_cycle/turn.h"
#include "agent/mig/agent_pause.h"
#include "agent/mig/converge.h"
#include "agent/mig/undo_file.h"
#include "base/phrases.h"
#include "base/text.h"
#include "driver/mig/control.h"

namespace gpuward::mig {
namespace {

// From a fresh look, since a job or another change may have come before the lock was had.
Result<std::vector<Target>> targets_for(const std::vector<GpuPlan>& plans, Seconds timeout) {
  const auto gpus = read_gpus(timeout);
  if (!gpus) return fail(gpus.error());
  std::vector<Target> targets;
  for (const GpuPlan& plan : plans) {
    if (!plan.changes()) continue;
    const auto now = find_again(*gpus, plan.state);
    if (const Text why = now ? now->why_busy() : now.error().message)
      return fail("{}: {}", plan.state.gpu.label(), *why);
    targets.push_back({*now, plan.is_enabled, [devices = devices_in(plan.layout)](const GpuState& state) {
                         return best_layout(state.geometry, devices, state.layout);
                       }});
  }
  return targets;
}

// One GPU at a time, so that one that fails does not keep the others from it. Gives the failures.
std::vector<std::string> restore(const Site& site, ChangeOptions options, const std::vector<Target>& targets) {
  options.may_wait_for_boot = false;
  options.is_interrupted = [] { return false; };
  std::vector<std::string> failures;
  for (const Target& target : targets) {
    if (!target.is_touched) continue;
    const GpuState& before = target.before;
    options.on_step(before.gpu.label() + ": putting the old layout back");
    Target back{.before = before,
                .is_enabled = before.is_enabled(),
                .layout_on = [&](const GpuState& /*now*/) { return before.layout; },
                .keeps_pending_mode = before.has_other_mode_pending};
    if (const auto done = converge(site, options, {&back, 1}); !done) failures.push_back(done.error().message);
  }
  return failures;
}

void report_success(const std::vector<GpuState>& gpus, const std::vector<Target>& targets, Report& report) {
  for (GpuPlan& plan : report.gpus) {
    if (const auto now = find_again(gpus, plan.state); now && plan.changes()) plan.layout = now->layout;
  }
  std::vector<std::string> waiting;
  for (const Target& target : targets) {
    if (target.waits_for_boot) waiting.push_back(target.before.gpu.label());
  }
  report.outcome = waiting.empty() ? Outcome::changed : Outcome::pending;
  if (!waiting.empty())
    report.reason =
        fmt::format("the new mode of {} comes with the next boot; run this again after it", some_of(waiting));
}

void carry_out(const Site& site, const ChangeOptions& options, std::vector<Target>& targets, Report& report) {
  const UndoFile undo(site.state_dir);
  std::vector<GpuState> before;
  for (const Target& target : targets) before.push_back(target.before);
  if (const auto written = undo.add(before); !written) {
    report.reason = written.error().message;
    return;
  }
  const auto gpus = converge(site, options, targets);
  if (gpus) {
    report_success(*gpus, targets, report);
    undo.settle(report.gpus);
  } else if (const auto failures = restore(site, options, targets); failures.empty()) {
    if (std::ranges::any_of(targets, &Target::is_touched)) report.outcome = Outcome::restored;
    report.reason = gpus.error().message;
    undo.put_back();
  } else {
    report.outcome = Outcome::broken;
    report.reason =
        fmt::format("{}. Then, putting the old layout back: {}", gpus.error().message, join(failures, "; "));
  }
}

}  // namespace

void change_layouts(const Site& site, const ChangeOptions& options, Report& report) {
  report.outcome = Outcome::refused;
  // Remedies and tests run under the same lock.
  const auto lock = take_lock(site, "life-cycle", Seconds(15));
  auto targets = lock.and_then([&](const Fd& /*held*/) { return targets_for(report.gpus, options.timeout); });
  const auto is_paused = targets.and_then([&](const auto& /*all*/) { return pause_agent(site); });
  if (!is_paused) {
    report.reason = is_paused.error().message;
    return;
  }
  carry_out(site, options, *targets, report);
  if (!*is_paused) return;
  if (report.outcome != Outcome::refused && std::ranges::any_of(report.gpus, &GpuPlan::changes_mode)) {
    options.on_step("waiting for NVLinks and the fabric");
    wait_for_links(site, options.is_interrupted);
  }
  if (const auto resumed = resume_agent(site); !resumed)
    report.notes.push_back(
        fmt::format("The agent is still paused ({}). Run: gpuward agent resume", resumed.error().message));
}

}  // namespace gpuward::mig
