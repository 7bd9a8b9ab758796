#pragma once

#include "remedy/replay/scenario.h"

namespace gpuward {

// Runs every node's life cycle under one policy, until the last fault has ended and the last node is back.
ReplayFigures simulate(const Scenario& scenario, const Assumptions& assumptions, const RemedyPolicy& policy,
                       std::int64_t cap);

}  // namespace gpuward
