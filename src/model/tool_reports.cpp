#include "model/tool_reports.h"

#include <algorithm>

namespace gpuward {

bool ToolReports::all_complete() const {
  const auto is_complete = [](const auto& report) { return report.completion == Completion::complete; };
  return std::ranges::all_of(dcgm, is_complete) && std::ranges::all_of(nccl, is_complete);
}

}  // namespace gpuward
