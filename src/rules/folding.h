#pragma once

#include "rules/node_view.h"

namespace gpuward {

// One incident shows in several places: the log, NVML, the bus, a neighbour's links. This leaves one finding for it.
// `findings` has causes before symptoms.
Findings fold_findings(Findings findings);

}  // namespace gpuward
