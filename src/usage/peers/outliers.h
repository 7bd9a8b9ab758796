#pragma once

#include <set>
#include <vector>

#include "usage/peers/gauges.h"
#include "usage/peers/profile.h"

namespace gpuward::peers {

// A GPU that is worse than its peers by at least half of what it takes to be named.
struct Difference {
  const Profile* gpu = nullptr;
  const Gauge* gauge = nullptr;
  PeerSample peers;  // their medians; on the gauge, what they lead one to expect of this GPU
  std::size_t peer_count = 0;
  bool is_outlier = false;  // by all that it takes, and lastingly
};

struct Comparisons {
  using Marks = std::set<std::pair<const Profile*, const Gauge*>>;

  std::vector<Difference> differences;          // a GPU and a gauge can be there twice, against different peers
  std::vector<std::vector<const Gauge*>> made;  // for each position in the input
  Marks excused;                                // outliers but for their allowance
  Marks recent;                                 // outliers at the end of the series, and not for long enough

  [[nodiscard]] bool was_made(const Profile& gpu, const Gauge& gauge) const;
};

// `group` is one of group_by_job's. Takes O(n log n).
void compare_within(const Members& group, Comparisons& comparisons);

}  // namespace gpuward::peers
