#pragma once

#include <string>

#include "base/result.h"
#include "model/tool_reports.h"

namespace gpuward {

// From a bus bandwidth in GB/s, or the path of earlier nccl-tests output, of which the good runs are kept.
Result<NcclBaseline> read_nccl_baseline(const std::string& argument);

}  // namespace gpuward
