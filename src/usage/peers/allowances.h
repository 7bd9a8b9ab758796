#pragma once

#include "usage/peers/profile.h"

// How much of a difference is the work's doing and not the GPU's.

namespace gpuward::peers {

// Causes, as logarithms.
Decimal work_in(const PeerSample& sample);
Decimal time_busy_in(const PeerSample& sample);
Decimal clock_in(const PeerSample& sample);
Decimal power_in(const PeerSample& sample);

// Each allowance is a gauge's badness, and infinite if all of a difference may be the work's. `doubt` is the Norm's.
double clock_allowance(const Profile& gpu, const PeerSample& peers, double doubt);
double heat_allowance(const Profile& gpu, const PeerSample& peers, double doubt);

// Where a GPU stands among those whose link traffic is compared.
struct LinkStanding {
  bool is_only_one_low = false;
  bool is_first_or_last = false;
};
double nvlink_allowance(const Profile& gpu, const PeerSample& peers, LinkStanding standing);
double pcie_allowance(const Profile& gpu, const PeerSample& peers, LinkStanding standing);

// Whether the two have power limits, and those differ.
bool has_other_limit(const PeerSample& gpu, const PeerSample& peers);

}  // namespace gpuward::peers
