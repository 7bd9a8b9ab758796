#pragma once

#include <vector>

#include "rules/node_view.h"

namespace gpuward {

// What other tools' reports leave open.
struct ToolGaps {
  std::vector<Unchecked> unchecked;
  bool inconclusive = false;  // a test could not run or did not end, so the node cannot be called healthy
};

void list_dcgm_gaps(const NodeView& view, ToolGaps& gaps);
void list_nccl_gaps(const NodeView& view, ToolGaps& gaps);

}  // namespace gpuward
