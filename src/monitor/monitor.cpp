#include "monitor/monitor.h"

#include <algorithm>
#include <utility>

#include "base/lists.h"
#include "monitor/baseline.h"
#include "monitor/gpu_record.h"
#include "rules/judge.h"
#include "rules/xid_catalogue.h"

namespace gpuward {
namespace {

std::vector<CodeCount> count_codes(const NodeView& view) {
  std::map<std::pair<std::string, std::optional<PciAddress>>, CodeCount> counts;
  for (const BootLog& boot : view.boots.current) {
    for (const Event& event : boot.log.events()) {
      const Text code = event.signature.code_name();
      if (!code) continue;
      const XidEntry* xid = event.signature.kind == EventKind::xid ? find_xid(event.signature.code) : nullptr;
      CodeCount& entry = counts[{*code, event.signature.device}];
      // A line recalled from an earlier run was counted then, and must not look like an increase now.
      const std::uint64_t lines = event.count - (event.evidence.source.starts_with("history:") ? 1 : 0);
      const bool names_the_latest = !event.processes.empty() && event.last.uptime >= entry.last_uptime;
      entry = {*code,
               event.signature.device,
               entry.count + lines,
               std::max(entry.last_uptime, event.last.uptime),
               xid != nullptr ? Text(xid->name) : Text(),
               names_the_latest ? event.processes.back().pid : entry.pid};
    }
  }
  std::vector<CodeCount> list;
  list.reserve(counts.size());
  for (auto& [key, count] : counts) list.push_back(std::move(count));
  return list;
}

// A logged fault that readings have shown to be cured stays so when there are no readings, until it is logged again.
void keep_cures(const Look& look, Findings& findings) {
  for (const Incident& incident : look.open) {
    const Finding cured = attached(incident.finding, look.view);
    if (cured.log_lines == 0 || cured.severity == Severity::critical) continue;
    std::uint64_t lines = 0;
    for (const Finding& finding : findings) lines += is_same_incident(finding, cured) ? finding.log_lines : 0;
    for (Finding& finding : findings) {
      if (lines > cured.log_lines || finding.log_lines == 0 || finding.severity != Severity::critical ||
          !is_same_incident(finding, cured))
        continue;
      finding.severity = cured.severity;
      finding.action = cured.action;
      finding.summary = cured.summary;
    }
  }
}

const Finding* find_same(const Findings& findings, const Finding& finding) {
  const auto found = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.severity != Severity::info && is_same_incident(other, finding);
  });
  return found == findings.end() ? nullptr : &*found;
}

// After a reset or a reboot only readings show the fault, and a vendor still asks for its code and its log lines.
void keep_logged_cause(const Finding& before, Finding& now) {
  if (!before.code || now.code) return;
  now.code = before.code;
  std::vector<Evidence> kept;
  std::ranges::copy_if(before.evidence, std::back_inserter(kept), [&](const Evidence& earlier) {
    return std::ranges::find(now.evidence, earlier.source, &Evidence::source) == now.evidence.end();
  });
  now.evidence.insert(now.evidence.begin(), kept.begin(), kept.end());
}

}  // namespace

void Monitor::track_incidents(const Findings& steady, std::int64_t date, std::string_view cause_of_ends,
                              Outcome& outcome) {
  const NodeReport& report = outcome.report;
  for (Incident& incident : memory_.incidents) {
    if (const Finding* now = find_same(report.findings, incident.finding)) {
      const bool regraded = now->severity != incident.finding.severity;
      const Finding before = std::exchange(incident.finding, detached(*now));
      keep_logged_cause(before, incident.finding);
      outcome.memory_changed =
          outcome.memory_changed || now->action != before.action || incident.finding.code != before.code;
      if (regraded) outcome.changes.push_back({Change::Kind::changed, incident});
      continue;
    }
    // One that has been folded into a deeper cause is not over, unless the site has turned it down.
    const auto is_it = [&](const Finding& other) {
      return other.adjustment && is_same_incident(other, incident.finding);
    };
    const bool turned_down = std::ranges::any_of(report.silenced, is_it) || std::ranges::any_of(report.findings, is_it);
    if (!turned_down && find_same(steady, incident.finding) != nullptr) continue;
    incident.cleared_at = date;
    incident.cleared_by = turned_down ? "the configuration" : cause_of_ends;
    outcome.changes.push_back({Change::Kind::cleared, incident});
  }
  std::erase_if(memory_.incidents, [](const Incident& incident) { return incident.cleared_at.has_value(); });

  constexpr std::size_t kMostOpen = 512;
  for (const Finding& finding : report.findings) {
    const auto is_it = [&](const Incident& incident) { return is_same_incident(incident.finding, finding); };
    if (finding.severity == Severity::info || memory_.incidents.size() >= kMostOpen ||
        std::ranges::any_of(memory_.incidents, is_it))
      continue;
    // Ids come from the date, so that they stay unique even if the database was out of reach when the agent started.
    for (const Incident& other : memory_.incidents) last_incident_id_ = std::max(last_incident_id_, other.id);
    last_incident_id_ = std::max(last_incident_id_ + 1, date * 1000);
    outcome.changes.push_back(
        {Change::Kind::opened, memory_.incidents.emplace_back(Incident{last_incident_id_, detached(finding), date})});
  }

  for (const Change& change : outcome.changes) {
    const bool became_critical =
        change.kind != Change::Kind::cleared && change.incident.finding.severity == Severity::critical;
    if (became_critical) record_fault(change.incident.finding, memory_.watched_s, memory_);
  }
}

Outcome Monitor::observe(Observation observation, const Policy& policy, const Thresholds& thresholds) {
  const double elapsed =
      observation.steady_s - std::exchange(last_steady_s_, observation.steady_s).value_or(observation.steady_s);
  memory_.watched_s += elapsed;
  Outcome outcome{.memory_changed = !next_cause_of_ends_.empty()};
  std::string_view cause_of_ends =
      outcome.memory_changed ? std::exchange(next_cause_of_ends_, {}) : "the fault going away";
  const bool has_rebooted = observation.boot_id && observation.boot_id != memory_.boot_id;
  if (has_rebooted) {
    if (memory_.boot_id) cause_of_ends = "a reboot";
    memory_.boot_id = observation.boot_id;
    outcome.memory_changed = true;
  }

  recall_gpus(memory_, observation.node);
  NodeView view(std::move(observation.node), policy);
  const Look look{view, thresholds, memory_.incidents, memory_.watched_s, elapsed, observation.date};
  outcome.memory_changed = learn_baseline(look, memory_) || outcome.memory_changed;

  Findings findings = run_rules(view);
  std::erase_if(findings, [](const Finding& finding) { return finding.from_one_look; });
  if (!has_rebooted) keep_cures(look, findings);
  judge_baseline(look, memory_, findings);
  for (GpuRef ref = 0; ref < view.node.gpus.size(); ++ref) {
    KnownGpu* known = view.node.gpus[ref].answered() ? find_known(memory_, view.node.gpus[ref].uuid) : nullptr;
    if (known != nullptr) trends_[known->uuid].observe(look, ref, *known, findings);
  }
  judge_records(look, memory_, findings);
  append(findings, std::move(observation.site_findings));

  const Findings steady = steadying_.steady(look, std::move(findings), observation.undecided_subjects);
  outcome.memory_changed = record_condemnations(steady, observation.date, memory_) || outcome.memory_changed;
  outcome.codes = count_codes(view);
  outcome.report = conclude(std::move(view), steady);
  track_incidents(steady, observation.date, cause_of_ends, outcome);
  outcome.memory_changed = outcome.memory_changed || !outcome.changes.empty();
  return outcome;
}

void Monitor::accept_baseline(std::int64_t date) {
  forget_baseline(memory_);
  memory_.accepted_at = date;
  steadying_.drop_if([](const Finding& finding) {
    return holds(std::array{"gpu-missing", "nvlink-down", "pcie-link-narrow", "infiniband-port"}, finding.id);
  });
  next_cause_of_ends_ = "gpuward node accept";
}

bool Monitor::is_condemned(const std::string& uuid) const {
  const KnownGpu* known = find_known(memory_, uuid);
  return known != nullptr && known->condemned_by;
}

bool Monitor::accept_repair(const std::string& uuid) {
  KnownGpu* known = find_known(memory_, uuid);
  if (known == nullptr) return false;
  known->condemned_by.reset();
  known->faults.clear();
  steadying_.drop_if(
      [&](const Finding& finding) { return finding.uuid == uuid && finding.action == Action::service_hardware; });
  next_cause_of_ends_ = "gpuward node accept --repaired";
  return true;
}

}  // namespace gpuward
