#include "usage/strikes.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/lists.h"

namespace gpuward {
namespace {

using Blame = Strike::Blame;

bool is_contained(const Finding& finding) {
  return finding.id == "ecc-contained";
}

Blame blame_for(const Finding& finding) {
  if (finding.id == "application-fault") return Blame::program;
  return finding.severity == Severity::critical || is_contained(finding) ? Blame::hardware : Blame::none;
}

Strike strike_of(const Finding& finding, double at, Text gpu) {
  return {at, finding.id, finding.code, finding.severity, blame_for(finding), finding.summary, std::move(gpu)};
}

std::vector<GpuRef> gpus_of(const Finding& finding) {
  std::vector<GpuRef> gpus = finding.also_affects;
  if (finding.gpu) add_once(gpus, *finding.gpu);
  return gpus;
}

// A finding about no GPU meets every workload only if it is a fatal error of an NVSwitch or of the driver.
void add_for_each_gpu(const Finding& finding, const NodeReport& report, double at, std::vector<Blow>& blows) {
  // That is about the node's set-up or another job, and did nothing to this one.
  if (finding.action == Action::fix_config) return;
  const std::vector<GpuRef> gpus = gpus_of(finding);
  for (const GpuRef gpu : gpus) {
    if (const Text& uuid = report.gpus.at(gpu).uuid) blows.push_back({strike_of(finding, at, uuid)});
  }
  if (gpus.empty() && finding.code && finding.severity == Severity::critical)
    blows.push_back({strike_of(finding, at, std::nullopt)});
}

// Programs' faults on several GPUs are one finding, so the lines say which GPU a new one is on.
void add_for_lines(const CodeCount& lines, const NodeReport& report, double at, std::vector<Blow>& blows) {
  for (const Finding& finding : report.findings) {
    if (finding.code != lines.code || (finding.severity == Severity::info && blame_for(finding) == Blame::none))
      continue;
    const auto is_there = [&](const std::optional<PciAddress>& pci) {
      return pci && lines.pci && pci->same_slot(*lines.pci);
    };
    if (blame_for(finding) != Blame::program && !is_contained(finding)) {
      if (is_there(finding.pci) || !lines.pci) add_for_each_gpu(finding, report, at, blows);
      continue;
    }
    for (const GpuRef ref : gpus_of(finding)) {
      const Gpu& gpu = report.gpus.at(ref);
      if (!gpu.uuid || !is_there(gpu.pci)) continue;
      Blow& blow = blows.emplace_back(Blow{strike_of(finding, at, gpu.uuid), true, lines.pid});
      if (finding.gpu != ref) blow.strike.summary = fmt::format("{} logged {}", gpu.label(), lines.code);
    }
  }
}

void add_strike(Strike strike, JobRecord& record) {
  constexpr std::size_t kMostStrikes = 32;
  const auto is_same = [&](const Strike& other) {
    return other.finding == strike.finding && other.code == strike.code && other.gpu == strike.gpu &&
           other.severity >= strike.severity;
  };
  const bool has_room = record.strikes.size() < kMostStrikes / (strike.blame == Blame::hardware ? 1 : 2);
  if (has_room && std::ranges::none_of(record.strikes, is_same)) record.strikes.push_back(std::move(strike));
}

}  // namespace

std::vector<Blow> BlowFinder::find(const AgentStatus& status, const std::vector<Change>& changes, double now,
                                   double confirm_s) {
  const bool is_first = !std::exchange(has_looked_, true);
  const NodeReport& report = status.report;
  std::vector<Blow> blows;
  for (const CodeCount& lines : status.codes) {
    if (std::exchange(lines_seen_[{lines.code, lines.pci}], lines.count) >= lines.count) continue;
    if (!is_first) {
      add_for_lines(lines, report, now, blows);
    } else if (status.uptime && lines.last_uptime) {
      add_for_lines(lines, report, now - std::max(*status.uptime - *lines.last_uptime, 0.0), blows);
    }
  }
  for (const auto& [kind, incident] : changes) {
    const Finding& opened = incident.finding;
    if (kind == Change::Kind::cleared || (opened.log_lines > 0 && opened.code)) continue;
    const auto finding = std::ranges::find_if(report.findings, [&](const Finding& each) {
      return each.id == opened.id && each.uuid == opened.uuid && each.pci == opened.pci;
    });
    if (finding != report.findings.end())
      add_for_each_gpu(*finding, report, now - (opened.log_lines > 0 ? 0 : confirm_s), blows);
  }
  return blows;
}

void deal(const Blow& blow, const std::optional<WorkloadRef>& culprit, Roll& roll) {
  constexpr double kBlurSeconds = 1.5;  // Slurm's times are cut to whole seconds
  const double at = blow.strike.at;
  std::vector<JobRecord*> met;
  for (auto& [ref, record] : roll.records()) {
    // One that is known only from its processes was last seen in the last sample, however long before that was.
    const double since = blow.was_silent || !record.is_announced ? blow.since : at;
    const auto was_there = [&](const DeviceUse& use) {
      return use.held_to >= since - kBlurSeconds && (!blow.strike.gpu || use.device.gpu == blow.strike.gpu);
    };
    if (record.started_at <= at && std::ranges::any_of(record.devices, was_there)) met.push_back(&record);
  }
  // Where one ended and the next began, it is the first that the fault has ended.
  const auto is_new = [&](const JobRecord* record) { return record->started_at > at - kBlurSeconds; };
  const auto has_ended = [&](const JobRecord* record) {
    return record->is_announced && record->ended_at && record->ended_at <= at && !is_new(record);
  };
  if (blow.strike.gpu && std::ranges::any_of(met, has_ended)) std::erase_if(met, is_new);

  const auto is_culprit = [&](const JobRecord* record) {
    const WorkloadRef& ref = record->workload.ref;
    const std::size_t length = record->workload.is_step ? ref.id.find('.') : std::string::npos;
    return culprit && ref.kind == culprit->kind && ref.id.substr(0, length) == culprit->id;
  };
  if (std::ranges::any_of(met, is_culprit)) std::erase_if(met, std::not_fn(is_culprit));
  const auto workloads = std::ranges::count_if(met, [](const JobRecord* record) { return !record->workload.is_step; });
  for (JobRecord* record : met) {
    // A job may have had a process that no sample showed; a bare process is not another.
    const bool names_another = blow.pid && record->workload.ref.kind == WorkloadKind::process && !is_culprit(record);
    Strike strike = blow.strike;
    strike.is_certain = !blow.harms_one || (workloads == 1 && !names_another);
    add_strike(std::move(strike), *record);
  }
}

}  // namespace gpuward
