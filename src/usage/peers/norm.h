#pragma once

#include <map>
#include <span>
#include <vector>

#include "usage/peers/gauges.h"
#include "usage/peers/profile.h"

namespace gpuward::peers {

// What makes a healthy GPU read worse on a gauge, such as more work for power, or more power for temperature.
struct Cause {
  Decimal (*of)(const PeerSample&) = nullptr;
  double steepest = 0;  // the most badness that a unit of it can add
};

// What some peers lead one to expect on one gauge, as badness. All its estimates are medians.
class Norm {
 public:
  // Every peer has a reading for the gauge.
  Norm(const Members& peers, const Gauge& gauge, std::span<const Cause> causes);

  // Above the peers' middle, for the GPU's share of the causes and its place in the chassis.
  [[nodiscard]] double lead_of(const Profile& gpu) const;
  [[nodiscard]] double expected_of(const Profile& gpu) const { return middle_ + lead_of(gpu); }

  // The most that a cause can add to that, where the GPU has more of it than the peers show the effect of.
  [[nodiscard]] double doubt_about(const Profile& gpu) const;

  // The median absolute deviation from what is expected, scaled to match a standard deviation.
  [[nodiscard]] double deviation() const { return deviation_; }
  [[nodiscard]] double middle_of_part(std::size_t part) const { return parts_.at(part); }
  [[nodiscard]] bool knows_slot_of(const Profile& gpu) const { return by_slot_.contains(gpu.gpu->index); }

 private:
  // The effect of one cause.
  struct Line {
    Cause cause;
    double slope = 0;
    double least = 0;  // it is trusted from here to the most, and is 0 at the usual
    double usual = 0;
    double most = 0;
  };

  void fit_line(const Members& peers, const Gauge& gauge, Cause cause);

  std::vector<Line> lines_;
  double middle_ = 0;
  double deviation_ = 0;
  std::array<double, kParts> parts_{};
  std::map<Number, double> by_slot_;
};

}  // namespace gpuward::peers
