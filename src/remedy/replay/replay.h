#pragma once

#include <optional>

#include "base/result.h"
#include "model/replay.h"

namespace gpuward {

// What each of the named policies, and the site's own, would have done. Fails if an assumption does not fit the trace.
Result<Replay> replay(const FaultTrace& trace, const Assumptions& assumptions, const std::optional<RemedyPolicy>& site);

}  // namespace gpuward
