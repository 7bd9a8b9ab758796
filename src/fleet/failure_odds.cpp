#include "fleet/failure_odds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace gpuward::fleet {
namespace {

constexpr std::array kSharesFailed{0.2, 0.5, 0.9};  // by a bad node, of the jobs that would have passed

// With the user's own rate p, the odds are (1 + share (1 - p) / p)^failed (1 - share)^passed. This is their mean over
// what all the user's jobs say of p, from a flat start: a binomial sum of ratios of beta functions.
double log_odds_of(const JobTally& tally, double share) {
  double term = 0;
  double sum = 0;
  for (std::size_t i = 0; i < tally.failed; ++i) {
    term += std::log(share * static_cast<double>(tally.failed - i) / static_cast<double>(i + 1) *
                     static_cast<double>(tally.all_passed + 1 + i) / static_cast<double>(tally.all_failed - i));
    sum = log_of_sum(sum, term);
  }
  return sum + static_cast<double>(tally.passed) * std::log1p(-share);
}

}  // namespace

double log_of_sum(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

double log_odds_against(std::span<const JobTally> tallies, double most_per_user) {
  double all = std::numeric_limits<double>::lowest();
  for (const double share : kSharesFailed) {
    double odds = 0;
    for (std::size_t next = 0; next < tallies.size();) {
      double of_user = 0;
      for (const std::size_t user = tallies[next].user; next < tallies.size() && tallies[next].user == user; ++next)
        of_user += log_odds_of(tallies[next], share);
      odds += std::min(of_user, most_per_user);
    }
    all = log_of_sum(all, odds);
  }
  return all - std::log(kSharesFailed.size());
}

}  // namespace gpuward::fleet
