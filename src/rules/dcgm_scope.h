#pragma once

#include <vector>

#include "model/finding.h"
#include "model/snapshot.h"

namespace gpuward {

// The GPUs, besides the one that it names, for which a result that fails or warns stands: under "Fail - All", all that
// were tested and have no message of their own.
std::vector<GpuRef> others_covered_by(const DcgmResult& result, Severity severity, const DcgmReport& report,
                                      const Snapshot& node);

}  // namespace gpuward
