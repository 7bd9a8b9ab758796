#pragma once

#include <cstdint>
#include <random>
#include <string_view>

#include "base/hash.h"

namespace gpuward::demo {

// The same throws for the same name in every build, which the standard distributions do not promise.
class Dice {
 public:
  explicit Dice(std::string_view name) : engine_(stable_hash(name)) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t limit) { return bits() % limit; }
  double between(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }
  double around(double middle, double share) { return middle * between(1 - share, 1 + share); }
  bool chance(double share) { return between(0, 1) < share; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gpuward::demo
