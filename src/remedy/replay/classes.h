#pragma once

#include <span>

#include "model/replay.h"

namespace gpuward {

// What gpuward would call a fault of this cause, and do about it. The first of `choices` that matches has the last
// word.
FaultClass classify(const FaultCause& cause, std::span<const ActionChoice> choices);

bool matches(const ActionChoice& choice, const FaultCause& cause);

}  // namespace gpuward
