#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/tool_reports.h"
#include "model/verdict.h"

namespace gpuward {

struct NodeReport {
  Text host;
  std::string origin;
  Verdict verdict = Verdict::unknown;
  Text driver_version;
  std::vector<Gpu> gpus;
  std::vector<Verdict> gpu_verdicts;  // beside `gpus`
  std::vector<Finding> findings;      // most severe first, then earliest first
  std::vector<Finding> silenced;
  std::map<std::string, std::uint64_t> codes_seen;
  std::vector<Unchecked> unchecked;
  ToolReports tools;
};

// The answer for all the input: usually one node, the worst first where there are more.
struct Report {
  std::vector<NodeReport> nodes;
  std::vector<Unchecked> unreadable;  // file or place, and cause

  [[nodiscard]] Verdict verdict() const;
};

}  // namespace gpuward
