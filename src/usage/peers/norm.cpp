#include "usage/peers/norm.h"

#include <functional>

#include "usage/peers/groups.h"

namespace gpuward::peers {
namespace {

double median_over(const auto& items, const auto& value_of) {
  std::vector<float> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(static_cast<float>(std::invoke(value_of, item)));
  return middle_of(values);
}

struct Point {
  double cause;
  double badness;
};

}  // namespace

Norm::Norm(const Members& peers, const Gauge& gauge, std::span<const Cause> causes) {
  constexpr double kMadToSigma = 1.4826;
  const auto unexpected = [&](const Profile* peer) { return gauge.badness_of(peer->typical) - expected_of(*peer); };
  for (const Cause& cause : causes) fit_line(peers, gauge, cause);
  middle_ = median_over(peers, unexpected);
  if (&gauge == &kTemperature) {
    std::map<Number, Members> slots;
    for (const Profile* peer : peers) slots[peer->gpu->index].push_back(peer);
    for (const auto& [index, in_slot] : slots) {
      if (index && in_slot.size() >= kFewestPeers) by_slot_.emplace(index, median_over(in_slot, unexpected));
    }
  }
  deviation_ = kMadToSigma * median_over(peers, [&](const Profile* peer) { return std::abs(unexpected(peer)); });
  for (std::size_t part = 0; part < kParts; ++part) {
    parts_.at(part) = median_over(
        peers, [&](const Profile* peer) { return gauge.badness_of(peer->parts.at(part)) - lead_of(*peer); });
  }
}

// Tukey's resistant line, through the medians of the outer thirds of what the earlier lines leave unexplained.
void Norm::fit_line(const Members& peers, const Gauge& gauge, Cause cause) {
  constexpr std::size_t kFewestForALine = 12;
  constexpr double kShortestRun = 0.02;  // over less, a slope is mostly noise
  std::vector<Point> points;
  for (const Profile* peer : peers) {
    if (const Decimal amount = cause.of(peer->typical))
      points.push_back({*amount, gauge.badness_of(peer->typical) - lead_of(*peer)});
  }
  if (points.empty()) return;
  std::ranges::stable_sort(points, {}, &Point::cause);
  const double usual = median_over(points, &Point::cause);
  Line& line = lines_.emplace_back(Line{.cause = cause, .least = usual, .usual = usual, .most = usual});
  if (points.size() < kFewestForALine) return;
  const auto low = std::span(points).first(points.size() / 3);
  const auto high = std::span(points).last(points.size() / 3);
  const double run = median_over(high, &Point::cause) - median_over(low, &Point::cause);
  const double rise = median_over(high, &Point::badness) - median_over(low, &Point::badness);
  if (run >= kShortestRun) line.slope = std::clamp(rise / run, 0.0, cause.steepest);
  line.least = points[points.size() / 20].cause;
  line.most = median_over(high, &Point::cause);
}

double Norm::lead_of(const Profile& gpu) const {
  const auto slot = by_slot_.find(gpu.gpu->index);
  double lead = slot == by_slot_.end() ? 0 : slot->second;
  for (const Line& line : lines_) {
    if (line.slope > 0)
      lead += line.slope * (std::max(line.cause.of(gpu.typical).value_or(line.usual), line.least) - line.usual);
  }
  return lead;
}

// The causes rise together, so they are not added up, and what any line gives is not given again.
double Norm::doubt_about(const Profile& gpu) const {
  double possible = 0;
  double given = 0;
  for (const Line& line : lines_) {
    const double beyond = std::max(0.0, line.cause.of(gpu.typical).value_or(line.most) - line.most);
    possible = std::max(possible, line.cause.steepest * beyond);
    given += line.slope * beyond;
  }
  return std::max(0.0, possible - given);
}

}  // namespace gpuward::peers
