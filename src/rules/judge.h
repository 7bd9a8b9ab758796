#pragma once

#include "model/report.h"
#include "rules/node_view.h"

namespace gpuward {

// Runs every rule on one node. Pure: the same values give the same report.
NodeReport judge(Snapshot node, const Policy& policy);

// Its two halves, for a caller that has more to say in between. The second applies overrides, folds and gives the
// verdict.
Findings run_rules(const NodeView& view);
NodeReport conclude(NodeView view, Findings all);

}  // namespace gpuward
