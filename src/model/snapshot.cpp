#include "model/snapshot.h"

#include <algorithm>

namespace gpuward {
namespace {

std::optional<GpuRef> only_match(const std::vector<Gpu>& gpus, const auto& matches) {
  if (std::ranges::count_if(gpus, matches) != 1) return std::nullopt;
  return std::ranges::find_if(gpus, matches) - gpus.begin();
}

}  // namespace

std::optional<GpuRef> Snapshot::gpu_at(const PciAddress& address) const {
  const auto exact = std::ranges::find(gpus, address, &Gpu::pci);
  if (exact != gpus.end()) return exact - gpus.begin();
  if (address.function != 0) return std::nullopt;
  return only_match(gpus, [&](const Gpu& gpu) { return gpu.pci && gpu.pci->same_slot(address); });
}

std::optional<GpuRef> Snapshot::gpu_with_uuid(std::string_view uuid) const {
  return only_match(gpus, [&](const Gpu& gpu) { return gpu.uuid == uuid; });
}

}  // namespace gpuward
