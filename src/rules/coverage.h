#pragma once

#include <vector>

#include "rules/node_view.h"

namespace gpuward {

// What the verdict does not cover, and why.
std::vector<Unchecked> list_unchecked(const NodeView& view);

// Whether something that should have answered did not, so that a lack of faults proves nothing.
bool is_blind(const NodeView& view);

}  // namespace gpuward
