#include "base/statistics.h"
#include "diag/workloads/workloads.h"

namespace gpuward {

Decimal run_batches(Deadline deadline, const std::function<Decimal(unsigned repeats)>& batch) {
  constexpr double kLongEnoughSeconds = 0.1;
  constexpr unsigned kMostRepeats = 256;
  std::vector<double> speeds;
  unsigned repeats = 1;
  do {
    const double started = steady_seconds();
    const Decimal speed = batch(repeats);
    if (!speed) return std::nullopt;
    speeds.push_back(*speed);
    if (steady_seconds() - started < kLongEnoughSeconds && repeats < kMostRepeats) repeats *= 2;
  } while (time_left(deadline) > Seconds(0));
  return median(std::move(speeds));
}

}  // namespace gpuward
