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

Norm::Norm(const Members& peers, const Gauge& gauge, Cause cause) : cause_(cause) {
  constexpr double kMadToSigma = 1.4826;
  const auto unexpected = [&](const Profile* peer) { return gauge.badness_of(peer->typical) - expected_of(*peer); };
  fit_line(peers, gauge);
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

// Tukey's resistant line, through the medians of the outer thirds.
void Norm::fit_line(const Members& peers, const Gauge& gauge) {
  constexpr std::size_t kFewestForALine = 12;
  std::vector<Point> points;
  for (const Profile* peer : peers) {
    if (const Decimal cause = cause_in(*peer)) points.push_back({*cause, gauge.badness_of(peer->typical)});
  }
  if (points.empty()) return;
  std::ranges::stable_sort(points, {}, &Point::cause);
  most_cause_ = least_cause_ = usual_cause_ = median_over(points, &Point::cause);
  if (points.size() < kFewestForALine) return;
  const auto low = std::span(points).first(points.size() / 3);
  const auto high = std::span(points).last(points.size() / 3);
  const double run = median_over(high, &Point::cause) - median_over(low, &Point::cause);
  const double rise = median_over(high, &Point::badness) - median_over(low, &Point::badness);
  if (run <= 0) return;
  slope_ = std::clamp(rise / run, 0.0, cause_.steepest);
  least_cause_ = points[points.size() / 20].cause;
  most_cause_ = median_over(high, &Point::cause);
}

double Norm::lead_of(const Profile& gpu) const {
  const auto slot = by_slot_.find(gpu.gpu->index);
  const double cause = slope_ > 0 ? std::max(cause_in(gpu).value_or(usual_cause_), least_cause_) : usual_cause_;
  return slope_ * (cause - usual_cause_) + (slot == by_slot_.end() ? 0 : slot->second);
}

double Norm::doubt_about(const Profile& gpu) const {
  const Decimal cause = cause_in(gpu);
  return cause && most_cause_ ? (cause_.steepest - slope_) * std::max(0.0, *cause - *most_cause_) : 0;
}

}  // namespace gpuward::peers
