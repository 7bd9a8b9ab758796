#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/tool_reports.h"

namespace gpuward {

// The values are the exit statuses.
enum class Verdict { healthy = 0, warn = 1, drain = 2, unknown = 3 };
constexpr auto names_of(Verdict /*unused*/) {
  return std::to_array<std::string_view>({"healthy", "warn", "drain", "unknown"});
}

// A known fault outranks an unknown, which outranks health.
Verdict worse_of(Verdict a, Verdict b);
Verdict verdict_for(Severity severity);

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
