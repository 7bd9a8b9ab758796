#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fleet/hub_findings.h"
#include "fleet/peer_pass.h"

namespace gpuward::fleet {

constexpr std::string_view kPeerFamily = "peer/";

// Turns the outliers of one pass after another into steady incidents, one for each node and kind of finding.
class PeerWatch {
 public:
  static constexpr std::size_t kPassesToClear = 10;
  static constexpr Seconds kLongestUnjudged{86400};

  // All that should be open now. One opens when two passes in a row have named it.
  std::vector<FleetFinding> after(const PeerOutcome& pass, const LiveFleet& fleet, double now);

 private:
  // Of an open incident, since it was last named or this hub first saw it.
  struct Respite {
    double since = 0;
    std::size_t passes_alike = 0;
  };

  std::set<std::string> named_before_;
  std::map<std::string, Respite, std::less<>> respites_;
};

}  // namespace gpuward::fleet
