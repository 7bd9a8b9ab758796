#include "rules/boots.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/time.h"

namespace gpuward {
namespace {

using Clock = BootLog::WallClock;
using Standing = BootLog::Standing;
constexpr double kDay = 86400;
constexpr double kYear = 365.25 * kDay;

bool lacks_year(const BootLog& boot) {
  return boot.wall && boot.wall_clock == Clock::local_without_year;
}

void shift_years(BootLog& boot, int years) {
  if (boot.wall) boot.wall = Span{add_years(boot.wall->first, years), add_years(boot.wall->last, years)};
  if (boot.boot_wall) boot.boot_wall = add_years(*boot.boot_wall, years);
  boot.log.shift_years(years);
}

// Each log without years is moved, whole, to end as near as it can to what else is known of the node.
void supply_years(std::vector<BootLog>& boots, Decimal anchor) {
  std::map<std::pair<std::string, std::size_t>, double> log_ends;
  for (const BootLog& boot : boots) {
    if (!boot.wall) continue;
    if (lacks_year(boot)) {
      log_ends[{boot.file, boot.section}] = boot.wall->last;
    } else {
      anchor = std::max(anchor, Decimal(boot.wall->last));
    }
  }
  if (log_ends.empty()) return;
  // A dated record is rarely much older than a log that is sent with it.
  const double target = anchor ? *anchor - 90 * kDay : log_ends.begin()->second;
  for (BootLog& boot : boots) {
    if (lacks_year(boot))
      shift_years(boot, static_cast<int>(std::lround((target - log_ends[{boot.file, boot.section}]) / kYear)));
  }
}

// Whether `time`, on the clock of `later`, is surely after the last line of `boot`.
bool is_after_end(const BootLog& boot, const BootLog& later, double time) {
  constexpr double kWidestZone = 14 * 3600;
  if (!boot.wall) return false;
  if ((boot.wall_clock == Clock::utc) == (later.wall_clock == Clock::utc)) return time > boot.wall->last;
  if (boot.utc_offset) return time > boot.wall->last + static_cast<double>(*boot.utc_offset);
  if (later.utc_offset) return time + static_cast<double>(*later.utc_offset) > boot.wall->last;
  return time > boot.wall->last + kWidestZone;
}

// A complete record of the current boot has every event that any other record of that boot has.
bool is_missing_from(const BootLog& boot, const BootLog& whole) {
  if (whole.standing != Standing::current || !whole.uptime || whole.uptime->first > 1) return false;
  return std::ranges::any_of(boot.log.events(), [&](const Event& event) {
    return std::ranges::find(whole.log.events(), event.signature, &Event::signature) == whole.log.events().end();
  });
}

bool supersedes(const BootLog& later, const BootLog& boot) {
  if (later.file == boot.file && later.section == boot.section && later.is_fabric_managers == boot.is_fabric_managers) {
    const bool is_below = later.first_line > boot.first_line;
    const BootLog& upper = is_below ? boot : later;
    const BootLog& lower = is_below ? later : boot;
    const bool newest_first =
        upper.wall && lower.wall && lower.wall->last <= upper.wall->first && lower.wall->first < upper.wall->last;
    return is_below != newest_first;
  }
  if (boot.boot_id && later.boot_id)
    return boot.boot_id != later.boot_id && later.wall && is_after_end(boot, later, later.wall->first);
  if (!later.is_kernel_log) return false;
  if (boot.is_kernel_log && is_missing_from(boot, later)) return true;
  const bool reaches_back_to_boot =
      later.standing == Standing::current && std::ranges::any_of(later.log.events(), [](const Event& event) {
        return event.signature.kind == EventKind::driver_loaded;
      });
  if ((later.opens_with_boot || (reaches_back_to_boot && !later.uptime)) && later.wall)
    return is_after_end(boot, later, later.wall->first);
  // Sleep and clock steps move the apparent time of boot, but never turn the uptime back.
  const bool uptime_runs_on = boot.uptime && later.uptime && later.uptime->first >= boot.uptime->last;
  const bool days_apart = later.boot_wall && is_after_end(boot, later, *later.boot_wall - kDay);
  return later.boot_wall && is_after_end(boot, later, *later.boot_wall) && (!uptime_runs_on || days_apart);
}

bool share_a_clock(const BootLog& a, const BootLog& b) {
  if (a.uptime && b.uptime) return true;
  return a.wall && b.wall && (a.wall_clock == Clock::utc) == (b.wall_clock == Clock::utc);
}

void absorb(BootLog& into, BootLog from) {
  into.log.merge(from.log);
  if (from.uptime) widen(into.uptime, from.uptime->last);
  if (from.driver_version) into.driver_version = from.driver_version;
  if (from.client_version) into.client_version = from.client_version;
  into.gpus.merge(from.gpus);
  into.switches.merge(from.switches);
  into.is_kernel_log = into.is_kernel_log || from.is_kernel_log;
  const Flag has_switches = std::max(into.fabric_manager.has_switches, from.fabric_manager.has_switches);
  if (from.fabric_manager.status) into.fabric_manager = std::move(from.fabric_manager);
  into.fabric_manager.has_switches = has_switches;
}

}  // namespace

SortedBoots sort_boots(std::vector<BootLog> boots, Decimal taken_at) {
  supply_years(boots, taken_at);
  std::vector<bool> is_earlier;
  for (const BootLog& boot : boots) {
    const auto is_later = [&](const BootLog& other) { return &other != &boot && supersedes(other, boot); };
    is_earlier.push_back(boot.standing == Standing::earlier ||
                         (boot.standing == Standing::unknown && std::ranges::any_of(boots, is_later)));
  }
  // Clocks that contradict each other must not leave a node with no present.
  if (!boots.empty() && std::ranges::count(is_earlier, false) == 0 && boots.back().standing != Standing::earlier) {
    is_earlier.back() = false;
  }

  SortedBoots sorted;
  std::vector<BootLog> current;
  for (std::size_t i = 0; i < boots.size(); ++i)
    (is_earlier[i] ? sorted.earlier : current).push_back(std::move(boots[i]));
  std::ranges::stable_sort(current, {}, [](const BootLog& boot) { return boot.wall ? boot.wall->last : 0; });
  for (BootLog& boot : current) {
    const auto partner =
        std::ranges::find_if(sorted.current, [&](const BootLog& other) { return share_a_clock(other, boot); });
    if (partner == sorted.current.end()) {
      sorted.current.push_back(std::move(boot));
    } else {
      absorb(*partner, std::move(boot));
    }
  }
  return sorted;
}

}  // namespace gpuward
