#include "monitor/rates.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gpuward {

std::int64_t Counter::increase(Number reading) {
  // Far more than any error counter can gain between two samples: a wrapped or garbled reading.
  constexpr std::int64_t kImplausible = std::int64_t{1} << 31;
  if (!reading) return 0;
  const Number last = std::exchange(last_, reading);
  const Number before_drop = std::exchange(before_drop_, std::nullopt);
  if (!last) return 0;
  if (*reading < *last) {
    before_drop_ = last;
    return 0;
  }
  const std::int64_t gain = *reading - (before_drop && *reading >= *before_drop ? *before_drop : *last);
  return gain < kImplausible ? gain : 0;
}

void Window::add(double amount, double now, Seconds length) {
  const double part_seconds = length.count() / kParts;
  const auto part = static_cast<std::int64_t>(now / part_seconds);
  if (part_seconds != part_seconds_) {
    *this = {};
    part_seconds_ = part_seconds;
    current_ = part;
  }
  if (part > current_) {
    for (std::int64_t next = std::max(current_ + 1, part - kParts + 1); next <= part; ++next)
      parts_.at(next % kParts) = 0;
    parts_passed_ += part - current_;
    current_ = part;
    total_ = std::accumulate(parts_.begin(), parts_.end(), 0.0);
  }
  if (amount == 0) return;
  parts_.at(current_ % kParts) += amount;
  total_ += amount;
}

double Window::sum() const {
  return total_;
}

int Window::parts_over(double amount) const {
  return static_cast<int>(std::ranges::count_if(parts_, [&](double part) { return part > amount; }));
}

}  // namespace gpuward
