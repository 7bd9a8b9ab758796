#pragma once

#include <vector>

#include "model/snapshot.h"

namespace gpuward {

// Sorts the parts read from saved files into nodes. Parts join by host name, then by GPU UUID, then by lying in one
// folder; two that put different GPUs in the same place never do. `as_one` overrules all that.
std::vector<Snapshot> group_into_nodes(std::vector<Snapshot> parts, bool as_one = false);

}  // namespace gpuward
