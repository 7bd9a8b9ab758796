#pragma once

#include "model/report.h"
#include "model/snapshot.h"

namespace gpuward {

// Runs every rule on one node. Pure: the same values give the same report.
NodeReport judge(Snapshot node, const Policy& policy);

}  // namespace gpuward
