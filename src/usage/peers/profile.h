#pragma once

#include <array>
#include <span>

#include "model/peers.h"

namespace gpuward::peers {

// A series is cut into this many parts to see whether a difference lasts, so it takes as many samples to show that.
constexpr std::size_t kParts = 5;

// What one GPU does under load.
struct Profile {
  const PeerGpu* gpu = nullptr;
  std::size_t position = 0;  // of `gpu` in the input
  Text job;
  std::size_t samples = 0;  // under load
  std::size_t idle_samples = 0;
  Decimal span_s;
  PeerSample typical;                    // with the clock reasons that held in most samples
  std::array<PeerSample, kParts> parts;  // in order of time; a short series repeats its samples

  [[nodiscard]] bool is_brief() const { return samples < kParts; }
};

using Members = std::vector<const Profile*>;

// Of the stint in which it was under load most often. It points to `gpu`.
Profile profile_of(const PeerGpu& gpu, std::size_t position);

// With an even count, the mean of the middle two. Reorders `values`, which must not be empty.
float middle_of(std::span<float> values);

// The median of each measure over the members that have it.
PeerSample typical_of(const Members& members);

}  // namespace gpuward::peers
