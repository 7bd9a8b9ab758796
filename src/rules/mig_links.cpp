#include "rules/mig_links.h"

#include <algorithm>

namespace gpuward {

bool may_lack_links_for_mig(const Gpu& gpu, const Snapshot& node) {
  if (gpu.mig_enabled == true) return true;
  if (std::ranges::none_of(node.gpus, [](const Gpu& other) { return other.mig_enabled == true; })) return false;
  if (node.bus && !std::ranges::all_of(*node.bus, &BusDevice::is_gpu)) return false;
  return std::ranges::none_of(node.gpus, [](const Gpu& other) {
    return other.fabric_state ||
           std::ranges::any_of(other.nvlinks, [](const NvLink& link) { return link.peer_is_switch == true; });
  });
}

}  // namespace gpuward
