#include "model/host.h"

namespace gpuward {

std::optional<BusDevice::Kind> bus_device_kind(std::int64_t pci_class) {
  switch (pci_class) {
    case 0x0300:
      return BusDevice::Kind::display_gpu;
    case 0x0302:
      return BusDevice::Kind::compute_gpu;
    case 0x0680:
      return BusDevice::Kind::nvswitch;
    default:
      return std::nullopt;
  }
}

}  // namespace gpuward
