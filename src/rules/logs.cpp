// Findings from the log of the current boot.

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "rules/cascades.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

std::vector<const Event*> events_like(const JudgedEvent& like, const BootLog& boot) {
  std::vector<const Event*> alike;
  for (const Event& event : boot.log.events()) {
    if (event.signature == like.signature()) alike.push_back(&event);
  }
  return alike;
}

// The ranks of one job fail together. Processes that fail minutes apart are separate workloads.
bool met_by_separate_workloads(const std::vector<const Event*>& events) {
  const Event::Process* first = nullptr;
  for (const Event* event : events) {
    for (const Event::Process& process : event->processes) {
      if (first == nullptr) first = &process;
      const Decimal gap = seconds_between(first->first_seen, process.first_seen);
      if (process.pid != first->pid && (gap ? std::abs(*gap) > kBurstGapSeconds : process.program != first->program))
        return true;
    }
  }
  return false;
}

// A program's bug strikes wherever its blocks happen to run.
Text only_faulting_site(const std::vector<const Event*>& events) {
  constexpr std::size_t kTellingRuns = 3;
  if (events.size() < kTellingRuns || events[0]->sites.size() != 1) return std::nullopt;
  const bool all_alike =
      std::ranges::all_of(events, [&](const Event* event) { return event->sites == events[0]->sites; });
  return all_alike ? Text(events[0]->sites[0]) : std::nullopt;
}

// What only the repeats of an event over the whole boot can show.
void weigh_repeats(JudgedEvent& root, const BootLog& boot) {
  const Signature& signature = root.signature();
  Assessment& assessment = root.assessment;
  if (root.severity() == Severity::critical) return;
  if (signature.kind == EventKind::xid && signature.code == 109 && met_by_separate_workloads(events_like(root, boot))) {
    assessment.handling = {assessment.handling.id, Severity::critical, Action::reset_gpu};
    assessment.what += ", under separate workloads";
  } else if (signature.kind == EventKind::xid && signature.code == 13) {
    if (const Text site = only_faulting_site(events_like(root, boot))) {
      assessment.handling = {"repeated-sm-fault", Severity::warning, Action::watch};
      assessment.what = fmt::format("logged Xid 13 in separate runs, each time in {}", *site);
    }
  } else if (signature.kind == EventKind::pcie_error && signature.grade == Grade::corrected) {
    std::uint64_t total = 0;
    for (const Event* event : events_like(root, boot)) total += event->count;
    if (total >= kManyCorrectedPcieErrors) assessment.handling.severity = Severity::warning;
  }
}

Finding describe(const Cascade& cascade, const NodeView& view) {
  constexpr std::size_t kMostEvidence = 6;
  Finding finding = finding_for(cascade.root, view);
  finding.evidence.push_back(cascade.root.event->evidence);
  finding.log_lines = cascade.root.event->count;
  for (const JudgedEvent& each : cascade.followers) {
    finding.log_lines += each.event->count;
    const std::string name = each.assessment.code.value_or(std::string(each.assessment.handling.id));
    const bool is_news = name != finding.code && name != finding.id && !holds(finding.consequences, name);
    if (is_news) finding.consequences.push_back(name);
    if (is_news && finding.evidence.size() < kMostEvidence) finding.evidence.push_back(each.event->evidence);
    if (each.severity() != Severity::critical) continue;

    finding.action = std::max(finding.action, each.assessment.handling.action);
    const auto gpu = each.signature().device ? view.node.gpu_at(*each.signature().device) : std::nullopt;
    if (gpu && gpu != finding.gpu && each.signature().recovery_to != Recovery::reboot)
      add_once(finding.also_affects, *gpu);
  }
  return finding;
}

Moment last_fault_of(const Cascade& cascade) {
  Moment last = cascade.root.event->last;
  for (const JudgedEvent& each : cascade.followers) {
    if (each.severity() == Severity::critical && comes_before(last, each.event->last)) last = each.event->last;
  }
  return last;
}

bool logged_after(const Moment& fault, const BootLog& boot, double seconds, const auto& matches) {
  return std::ranges::any_of(boot.log.events(), [&](const Event& event) {
    if (!matches(event.signature) || !comes_before(fault, event.last)) return false;
    return seconds == 0 || seconds_between(fault, event.last) >= seconds;
  });
}

struct Cure {
  Severity leaves;
  std::string_view how;
};

std::optional<Cure> cure_in_log(const Cascade& cascade, const Finding& finding, const BootLog& boot) {
  // A load that finds a GPU missing goes on to announce itself, and that is no second load.
  constexpr double kSameLoadSeconds = 60;
  const Signature& root = cascade.root.signature();
  const Moment last = last_fault_of(cascade);
  const bool reloaded = logged_after(last, boot, root.kind == EventKind::off_bus_at_probe ? kSameLoadSeconds : 0,
                                     [](const Signature& event) { return event.kind == EventKind::driver_loaded; });
  const bool recovered = logged_after(last, boot, 0, [&](const Signature& event) {
    return event.recovery_to == Recovery::none && event.recovery_from >= Recovery::drain_and_reset &&
           on_same_device(event, root);
  });
  if (reloaded && (root.kind == EventKind::api_mismatch || root.kind == EventKind::no_gpu_initialised))
    return Cure{Severity::info, "the driver has been reloaded since"};
  if (recovered && finding.action == Action::reset_gpu && finding.also_affects.empty()) {
    return Cure{Severity::info, "the driver has since reported it recovered"};
  }
  if (reloaded && finding.action == Action::reset_gpu)
    return Cure{Severity::warning, "the driver has been reloaded since"};
  // A syslog that was filtered down to the driver's lines shows a reboot only as the driver loading again.
  if (reloaded && finding.action == Action::reboot && boot.is_syslog && !boot.uptime && !boot.boot_id &&
      !boot.opens_with_boot && boot.standing != BootLog::Standing::current) {
    return Cure{Severity::warning, "the driver has loaded again since, probably after a reboot"};
  }
  return std::nullopt;
}

std::optional<Cure> cure_by_own_reset(const Finding& finding, const NodeView& view) {
  const auto cures = [&](const GpuReset& reset) {
    const auto was_reset = [&](GpuRef gpu) { return holds(reset.gpus, view.node.gpus.at(gpu).uuid); };
    const bool reached_it = reset.gpus.empty() || (finding.gpu && was_reset(*finding.gpu) &&
                                                   std::ranges::all_of(finding.also_affects, was_reset));
    return reached_it && finding.logged_at && *finding.logged_at <= reset.after_uptime;
  };
  if (finding.action != Action::reset_gpu || std::ranges::none_of(view.node.tests.resets, cures)) return std::nullopt;
  return Cure{Severity::info, "gpuward has reset it since"};
}

// Volatile counters start again at a reset, and the lifetime ones show that they had something to count.
bool was_reset_after_ecc_error(const Gpu& gpu) {
  const bool had_errors =
      gpu.uncorrected_aggregate > 0 || gpu.rows_remapped_uncorrected > 0 || gpu.pages_retired_uncorrected > 0;
  const bool nothing_pending = gpu.remap_pending == false || gpu.retirement_pending == false;
  return had_errors && gpu.uncorrected_volatile == 0 && nothing_pending && gpu.recovery <= Recovery::none;
}

std::optional<Cure> cure_in_readings(const Cascade& cascade, const Finding& finding, const BootLog& boot,
                                     const NodeView& view) {
  const Snapshot& node = view.node;
  const bool follow_the_fault =
      node.readings_follow_log && !holds(node.faults_since_readings, cascade.root.signature().device);
  const EventKind kind = cascade.root.signature().kind;
  const bool taken_before = node.taken_at && *node.taken_at < cascade.root.event->last.wall;
  const bool shows_that_module = view.read_driver_version && view.read_driver_version == boot.driver_version &&
                                 !taken_before && !node.readings_follow_log;
  if (kind == EventKind::api_mismatch && view.has_readings() && (follow_the_fault || shows_that_module)) {
    return Cure{Severity::warning,
                "the node's own libraries work now, so look for a container or an environment with its own"};
  }
  const Gpu* gpu = finding.gpu ? &view.node.gpus.at(*finding.gpu) : nullptr;
  if (!follow_the_fault || gpu == nullptr || !gpu->was_read() || gpu->trouble) return std::nullopt;
  if (finding.id.starts_with("ecc-") && finding.action == Action::reset_gpu && was_reset_after_ecc_error(*gpu)) {
    return Cure{Severity::warning, "its counters show that it has been reset since"};
  }
  if (kind == EventKind::init_failed && cascade.followers.empty()) return Cure{Severity::warning, "it answers now"};

  // The driver's request is a state, and NVML shows it for as long as it stands.
  const auto is_demand = [](const JudgedEvent& each) {
    return each.role() == Role::recovery && each.severity() == Severity::critical;
  };
  const auto is_withdrawn = [&](GpuRef other) { return view.node.gpus.at(other).recovery == Recovery::none; };
  const bool was_demanded = is_demand(cascade.root) || std::ranges::any_of(cascade.followers, is_demand);
  if (was_demanded && finding.action == Action::reset_gpu && gpu->recovery == Recovery::none &&
      std::ranges::all_of(finding.also_affects, is_withdrawn)) {
    return Cure{Severity::warning, "the driver no longer asks for a reset"};
  }
  return std::nullopt;
}

void lower_if_cured(Finding& finding, const Cascade& cascade, const BootLog& boot, const NodeView& view) {
  auto cure = cure_by_own_reset(finding, view);
  if (!cure) cure = cure_in_log(cascade, finding, boot);
  if (!cure) cure = cure_in_readings(cascade, finding, boot, view);
  if (!cure) return;
  finding.severity = cure->leaves;
  finding.action = cure->leaves == Severity::info ? Action::none : Action::watch;
  finding.summary += fmt::format("; {}", cure->how);
}

}  // namespace

void judge_logs(const NodeView& view, Findings& findings) {
  for (const BootLog& boot : view.boots.current) {
    for (Cascade& cascade : find_cascades(boot, view)) {
      weigh_repeats(cascade.root, boot);
      Finding finding = describe(cascade, view);
      finding.logged_at = last_fault_of(cascade).uptime;
      if (cascade.root.signature().kind == EventKind::api_mismatch && boot.client_version &&
          boot.driver_version != boot.client_version) {
        finding.summary = fmt::format("The kernel module{} refused libraries of version {}",
                                      boot.driver_version ? fmt::format(", version {},", *boot.driver_version) : "",
                                      *boot.client_version);
      }
      if (finding.severity == Severity::critical) lower_if_cured(finding, cascade, boot, view);
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace gpuward
