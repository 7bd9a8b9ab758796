// PCIe error counters. A link's speed and width are not judged here: idle GPUs lower them, and slots differ.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/assessment.h"
#include "rules/rules.h"

namespace gpuward {

void judge_pcie(const NodeView& view, Findings& findings) {
  for (const BusDevice& device : view.node.bus.value_or(std::vector<BusDevice>{})) {
    const Grade worst = device.aer_fatal > 0       ? Grade::fatal
                        : device.aer_non_fatal > 0 ? Grade::non_fatal
                                                   : Grade::corrected;
    if (device.belongs_to_another_driver() || (worst == Grade::corrected && device.aer_corrected.value_or(0) == 0))
      continue;
    Assessment assessment = assess({.kind = EventKind::pcie_error, .grade = worst});
    if (worst == Grade::corrected && device.aer_corrected >= kManyCorrectedPcieErrors)
      assessment.handling.severity = Severity::warning;
    Finding& finding = findings.emplace_back(view.about_device(device.pci, assessment.handling, assessment.what));
    finding.evidence.push_back(
        {device.source,
         fmt::format("AER counts since boot: {} corrected, {} non-fatal, {} fatal", device.aer_corrected.value_or(0),
                     device.aer_non_fatal.value_or(0), device.aer_fatal.value_or(0))});
  }

  constexpr std::int64_t kManyReplays = 10'000;
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) {
    const std::int64_t replays = view.node.gpus[gpu].pcie_replays.value_or(0);
    if (replays < kManyReplays) continue;
    findings.push_back(view.about_gpu(gpu, {"pcie-errors", Severity::warning, Action::watch},
                                      fmt::format("has had to resend {} PCIe packets since its last reset", replays),
                                      fmt::format("replays: {}", replays)));
    findings.back().from_one_look = true;
  }
}

}  // namespace gpuward
