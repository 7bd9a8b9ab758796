#include "fleet/notices.h"

#include <algorithm>
#include <cmath>

namespace gpuward::fleet {
namespace {

// A node that joins sends its past, and one that was cut off sends what it has buffered.
bool is_backlog(const FleetIncident& incident) {
  constexpr double kLongAgo = 3600;
  return incident.cleared_at && static_cast<double>(*incident.cleared_at) < incident.received_at - kLongAgo;
}

}  // namespace

std::optional<Tidings> tidings_of(const FleetIncident& incident, std::span<const Audience> audiences,
                                  const Occasion& occasion) {
  if (incident.is_settled) return std::nullopt;
  const Severity severity = incident.finding.severity;
  const bool has_cleared = incident.cleared_at.has_value();
  const bool is_news = !incident.part_of && !occasion.was_a_part && !occasion.is_silenced && !is_backlog(incident);
  // One that seems yet to come was received before the clock was set back.
  const bool is_ripe =
      occasion.may_tell_faults && Seconds(std::abs(occasion.now - incident.received_at)) >= occasion.wait;

  Tidings tidings{.told = incident.told, .is_settled = has_cleared};
  for (const auto& [target, least_severity] : audiences) {
    auto telling = std::ranges::find(tidings.told, target, &Telling::target);
    if (telling == tidings.told.end()) {
      if (!is_news || severity < least_severity) continue;
      if (!is_ripe) {
        // What has been told to others is past its wait, and their word of its clearing is not held up.
        if (incident.told.empty()) return std::nullopt;
        continue;
      }
      tidings.news.push_back({target, Change::Kind::opened, severity});
      telling = tidings.told.insert(telling, {target, severity});
    } else if (!has_cleared && is_news && is_ripe && severity == Severity::critical && telling->severity < severity) {
      tidings.news.push_back({target, Change::Kind::changed, telling->severity});
      telling->severity = severity;
    }
    if (has_cleared) tidings.news.push_back({target, Change::Kind::cleared, telling->severity});
  }
  if (tidings.news.empty() && !has_cleared) return std::nullopt;
  return tidings;
}

Sequel sequel_of(const Attempt& attempt) {
  constexpr unsigned kRequestTimeout = 408;
  constexpr unsigned kTooManyRequests = 429;
  constexpr Seconds kLongestPause{300};
  constexpr Seconds kLongestAskedPause{3600};
  constexpr Seconds kPatience{86400};

  const unsigned status = attempt.status.value_or(0);
  if (status / 100 == 2) return {Sequel::Kind::delivered};
  if (status / 100 == 4 && status != kRequestTimeout && status != kTooManyRequests) return {Sequel::Kind::give_up};
  const Seconds asked = std::min(attempt.retry_after.value_or(Seconds(0)), kLongestAskedPause);
  if (attempt.age > kPatience) return {Sequel::Kind::give_up, asked};
  const Seconds doubled(1 << std::min<std::int64_t>(attempt.earlier_failures, 10));
  return {Sequel::Kind::retry, std::max(asked, std::min(doubled, kLongestPause))};
}

}  // namespace gpuward::fleet
