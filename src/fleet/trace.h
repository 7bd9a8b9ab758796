#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/uplink.h"

namespace gpuward::fleet {

// A node's readings of the last hour, at 16 bits each. A fleet has millions of them.
class Trace {
 public:
  static constexpr double kSpanSeconds = 3600;

  // Of each GPU, so that a whole fleet's stay within 64 MiB.
  static std::size_t capacity_for(std::size_t gpus_in_fleet);

  // It takes every pulse until it is full, and from then on fewer. It starts afresh if the number of GPUs changes.
  void add(double at, std::span<const GpuPulse> gpus, std::size_t capacity);

  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] PeerSample sample(std::size_t position, std::size_t gpu) const;

 private:
  using Packed = std::array<std::uint16_t, kPeerMeasures.size() + 1>;

  void make_room(double now, std::size_t capacity);

  std::vector<double> times_;
  std::vector<Packed> samples_;  // all GPUs at the first time, then at the second
  std::size_t gpus_ = 0;
  double gap_ = 0;
};

}  // namespace gpuward::fleet
