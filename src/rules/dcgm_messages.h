#pragma once

#include <vector>

#include "model/tool_reports.h"
#include "rules/assessment.h"

namespace gpuward {

// What a result that failed or warned shows, by its message rather than by DCGM's grade. Empty if it only shows that
// the test could not run.
std::vector<Assessment> assess_dcgm_result(const DcgmResult& result);

}  // namespace gpuward
