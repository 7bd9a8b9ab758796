#include "monitor/look.h"

#include <algorithm>

namespace gpuward {

const Incident* Look::incident(std::string_view id, const Gpu& gpu) const {
  const auto found = std::ranges::find_if(open, [&](const Incident& each) {
    return each.finding.id == id && each.finding.uuid == gpu.uuid && each.finding.log_lines == 0;
  });
  return found == open.end() ? nullptr : &*found;
}

bool is_same_incident(const Finding& a, const Finding& b) {
  if (a.id != b.id || a.subject != b.subject || (a.code && b.code && a.code != b.code)) return false;
  return a.uuid && b.uuid ? a.uuid == b.uuid : a.pci == b.pci;
}

Finding attached(Finding finding, const NodeView& view) {
  finding.gpu = finding.uuid ? view.node.gpu_with_uuid(*finding.uuid) : std::nullopt;
  if (!finding.gpu && finding.pci) {
    const auto in_slot = view.node.gpu_at(*finding.pci);
    if (in_slot && (!finding.uuid || !view.node.gpus[*in_slot].uuid)) finding.gpu = in_slot;
  }
  if (finding.gpu && view.node.gpus[*finding.gpu].pci) finding.pci = view.node.gpus[*finding.gpu].pci;
  if (finding.adjustment) finding.severity = finding.adjustment->original;
  finding.adjustment.reset();
  return finding;
}

bool is_under_load(const Gpu& gpu) {
  constexpr std::int64_t kBusyPercent = 50;
  const auto is_busy = [](const MigDevice& mig) {
    return mig.activity && mig.activity->graphics >= kBusyPercent / 100.0;
  };
  return gpu.utilization_percent >= kBusyPercent || std::ranges::any_of(gpu.mig_devices, is_busy);
}

}  // namespace gpuward
