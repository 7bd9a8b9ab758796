#pragma once

#include <span>
#include <string>

#include "model/life_cycle.h"
#include "remedy/scheduler.h"

namespace gpuward {

// Whether the cap has room for this node's drain, by what the scheduler shows and nothing else.
//
// A node drains itself as a claim, and reads the fleet back. It keeps the drain only if all drains, claims included,
// fit the cap: of any nodes that race, the last to read has seen all the others, so too many cannot keep theirs.
// Otherwise claims are ranked after settled drains, and those past the cap withdraw while the rest wait for that.
Admission admit(const NodeState& node, std::span<const NodeState> fleet, const RemedyPolicy& policy, double now);

// The most automatic drains in a partition of that size. Never less than one.
std::int64_t cap_of_partition(std::int64_t nodes, const RemedyPolicy& policy);

}  // namespace gpuward
