#pragma once

#include <cstddef>
#include <span>

// How strongly one node's jobs speak against it. docs/fleet-findings.md has the method.

namespace gpuward::fleet {

// Like jobs of one user: how they ended on the node, and in the whole fleet, that node included.
struct JobTally {
  std::size_t user = 0;
  std::size_t failed = 0;
  std::size_t passed = 0;
  std::size_t all_failed = 0;
  std::size_t all_passed = 0;
};

// The logarithm of how much likelier the tallies are if the node fails a share of all jobs than if it is sound. On a
// sound node the odds reach x with a chance of at most 1/x. Each user's tallies must be together, and no user adds more
// than `most_per_user`.
double log_odds_against(std::span<const JobTally> tallies, double most_per_user);

// log(exp(a) + exp(b)), without overflow.
double log_of_sum(double a, double b);

}  // namespace gpuward::fleet
