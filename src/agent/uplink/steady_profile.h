#pragma once

#include <string>

#include "base/time.h"
#include "model/uplink.h"

namespace gpuward::uplink {

// The profile as hubs are told it. They store each new one, so it follows the node only as fast as is of use. Pure.
//
// The node's standing is followed at once. So are its incidents, three times running, and after that once a beat.
// Other facts wait for a beat. Wording and evidence alone wait for 1, 2, 4... beats, and at most five minutes.
class SteadyProfile {
 public:
  explicit SteadyProfile(Seconds interval) : interval_(interval) {}

  // True if it has taken news that should not wait for the next report.
  bool offer(fleet::NodeProfile fresh, bool is_on_a_beat);

  [[nodiscard]] const fleet::NodeProfile& profile() const { return profile_; }
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  static constexpr int kBurst = 3;

  Seconds interval_;
  fleet::NodeProfile profile_;
  std::string digest_;
  int changes_left_ = kBurst;
  int beats_unchanged_ = 0;
  int beats_for_wording_ = 1;
};

}  // namespace gpuward::uplink
