#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "views/report_views.h"

namespace gpuward {

std::string headline_of(const NodeReport& node) {
  if (node.verdict == Verdict::healthy) return counted(std::ssize(node.gpus), "GPU") + ", no faults";
  if (node.verdict == Verdict::unknown || node.findings.empty())
    return node.unchecked.empty() ? "the node cannot be read" : node.unchecked.front().why;
  const Finding& worst = node.findings.front();
  const auto others = std::ranges::count(node.findings, worst.severity, &Finding::severity) - 1;
  return fmt::format("{}{}{}", worst.code ? *worst.code + ": " : "", full_summary(worst, node),
                     others > 0 ? fmt::format(", and {} more", others) : "");
}

}  // namespace gpuward
