#include "monitor/steadying.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

// Whether one of the readings that a finding of this kind rests on has failed.
bool lacks_its_reading(const Finding& finding, const Gpu& gpu) {
  struct Basis {
    std::string_view in_id;
    std::string_view in_reading;
  };
  constexpr auto kBases = std::to_array<Basis>({{"memory-", "remapping"},
                                                {"memory-", "retired"},
                                                {"memory-", "repair"},
                                                {"remap", "remapping"},
                                                {"ecc-", "ECC"},
                                                {"nvlink", "NVLink"},
                                                {"fabric", "fabric"},
                                                {"pcie", "PCIe"},
                                                {"recovery", "recovery"},
                                                {"slowdown", "clock"},
                                                {"brake", "clock"}});
  return std::ranges::any_of(kBases, [&](const Basis& basis) {
    return contains(finding.id, basis.in_id) &&
           std::ranges::any_of(gpu.failed_readings,
                               [&](const std::string& reading) { return contains(reading, basis.in_reading); });
  });
}

// Whether the rules had what they needed to find this again.
bool could_be_seen(const Finding& finding, const NodeView& view, const std::vector<std::string>& undecided) {
  if (finding.subject)
    return !holds(undecided, *finding.subject) && (finding.id != "infiniband-port" || view.node.infiniband);
  const auto& access = view.node.driver_access;
  if (!finding.gpu) return access && access->outcome == DriverAccess::Outcome::answered;
  const Gpu& gpu = view.node.gpus[*finding.gpu];
  return gpu.answered() && !lacks_its_reading(finding, gpu);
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
    const Finding held = attached(entry.finding, look.view);
    const auto is_it = [&](const Finding& other) { return is_same_incident(other, held); };
    // The grace after boot is for what may still be coming up, not for what was already down.
    const bool is_only_graced =
        look.view.is_just_booted() && held.severity == Severity::critical && std::ranges::any_of(steady, is_it);
    const bool judged = !is_only_graced && could_be_seen(held, look.view, undecided);
    // One that was only part of another incident must not open its own as it ends.
    const bool lingers = held.id != "site-log-pattern" && std::ranges::any_of(look.open, is_it, &Incident::finding);
    if (judged) entry.absent_s += look.elapsed_s;
    const bool is_over = judged && (entry.absent_s >= look.thresholds.clear_after.count() || !lingers);
    if (entry.counts && !is_over) {
      steady.push_back(held);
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
