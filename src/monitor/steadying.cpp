#include "monitor/steadying.h"

#include <algorithm>

#include "base/lists.h"

namespace gpuward {
namespace {

// Whether the rules had what they needed to find this again.
bool could_be_seen(const Finding& finding, const NodeView& view, const std::vector<std::string>& undecided) {
  if (finding.subject)
    return !holds(undecided, *finding.subject) && (finding.id != "infiniband-port" || view.node.infiniband);
  const auto& access = view.node.driver_access;
  if (!finding.gpu) return access && access->outcome == DriverAccess::Outcome::answered;
  const Gpu& gpu = view.node.gpus[*finding.gpu];
  return gpu.answered() && gpu.failed_readings.empty();
}

}  // namespace

Steadying::Steadying(const std::vector<Incident>& open) {
  for (const Incident& incident : open) {
    if (incident.finding.log_lines == 0) tracked_.push_back({.finding = incident.finding, .counts = true});
  }
}

Findings Steadying::steady(const Look& look, Findings raw, const std::vector<std::string>& undecided) {
  Findings steady;
  std::vector<bool> seen(tracked_.size());
  for (Finding& finding : raw) {
    if (finding.log_lines > 0 || finding.severity == Severity::info) {
      steady.push_back(std::move(finding));
      continue;
    }
    auto entry = std::ranges::find_if(tracked_, [&](const Tracked& each) {
      return is_same_incident(each.finding, finding) && attached(each.finding, look.view).severity == finding.severity;
    });
    if (entry == tracked_.end()) {
      entry = tracked_.insert(entry, Tracked{});
      seen.push_back(false);
    } else if (!seen[entry - tracked_.begin()]) {
      entry->present_s += look.elapsed_s;
    }
    seen[entry - tracked_.begin()] = true;
    entry->absent_s = 0;
    entry->finding = detached(finding);
    // What the node shows when watching begins has lasted already, and a site check has its own schedule.
    entry->counts = entry->counts || entry->present_s >= look.thresholds.confirm.count() || look.elapsed_s == 0 ||
                    finding.id.starts_with("site-");
    if (entry->counts) steady.push_back(std::move(finding));
  }

  for (std::size_t i = 0; i < tracked_.size(); ++i) {
    Tracked& entry = tracked_[i];
    if (seen[i]) continue;
    Finding held = attached(entry.finding, look.view);
    const bool judged = could_be_seen(held, look.view, undecided);
    if (judged) entry.absent_s += look.elapsed_s;
    const bool is_over =
        judged && (entry.absent_s >= look.thresholds.clear_after.count() || held.id == "site-log-pattern");
    if (entry.counts && !is_over) {
      steady.push_back(std::move(held));
    } else {
      entry.finding.id.clear();
    }
  }
  std::erase_if(tracked_, [](const Tracked& entry) { return entry.finding.id.empty(); });
  return steady;
}

void Steadying::drop_if(const std::function<bool(const Finding&)>& matches) {
  std::erase_if(tracked_, [&](const Tracked& entry) { return matches(entry.finding); });
}

}  // namespace gpuward
