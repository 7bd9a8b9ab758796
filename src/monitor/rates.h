#pragma once

#include <array>
#include <cstdint>

#include "base/time.h"
#include "model/gpu.h"

namespace gpuward {

// Turns readings of a hardware counter into increases. A reset, a wrap, or one stray low reading gives none.
class Counter {
 public:
  std::int64_t increase(Number reading);

 private:
  Number last_;
  Number before_drop_;
};

// The sum of what was added in the last `length` of time, to within a tenth of it.
class Window {
 public:
  void add(double amount, double now, Seconds length);

  [[nodiscard]] double sum() const;
  [[nodiscard]] int parts_over(double amount) const;  // of the ten

  // Whether it has run for its whole length, so that a low sum means something.
  [[nodiscard]] bool is_full() const { return parts_passed_ >= kParts; }

 private:
  static constexpr std::int64_t kParts = 10;

  std::array<double, kParts> parts_{};
  double total_ = 0;
  double part_seconds_ = 0;
  std::int64_t current_ = 0;
  std::int64_t parts_passed_ = 0;
};

}  // namespace gpuward
