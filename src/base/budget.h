#pragma once

#include <algorithm>

namespace gpuward {

// A token bucket. Times are seconds on a clock that never goes back.
class Budget {
 public:
  constexpr Budget(double per_second, double burst) : per_second_(per_second), burst_(burst) {}

  // False, and nothing is spent, if there is not that much.
  bool spend(double amount, double now) {
    spent_ = std::max(spent_ - (now - at_) * per_second_, 0.0);
    at_ = now;
    if (spent_ + amount > burst_) return false;
    spent_ += amount;
    return true;
  }

 private:
  double per_second_;
  double burst_;
  double spent_ = 0;
  double at_ = 0;
};

}  // namespace gpuward
