#include "model/report.h"

namespace gpuward {

Verdict worse_of(Verdict a, Verdict b) {
  for (const Verdict verdict : {Verdict::drain, Verdict::warn, Verdict::unknown}) {
    if (a == verdict || b == verdict) return verdict;
  }
  return Verdict::healthy;
}

Verdict verdict_for(Severity severity) {
  if (severity == Severity::critical) return Verdict::drain;
  return severity == Severity::warning ? Verdict::warn : Verdict::healthy;
}

Verdict Report::verdict() const {
  Verdict overall = nodes.empty() || !unreadable.empty() ? Verdict::unknown : Verdict::healthy;
  for (const NodeReport& node : nodes) overall = worse_of(overall, node.verdict);
  return overall;
}

}  // namespace gpuward
