#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/evidence.h"
#include "model/gpu.h"

namespace gpuward {

// An NVIDIA GPU or NVSwitch as the PCI bus shows it, whatever the driver thinks.
struct BusDevice {
  enum class Kind { compute_gpu, display_gpu, nvswitch };

  std::string source;
  PciAddress pci;
  Kind kind = Kind::compute_gpu;
  Number device_id;
  Text driver;           // the kernel driver bound to it; "" for none
  Flag unresponsive;     // its configuration space reads all ones
  Flag withheld;         // excluded from the driver, or outside this process's device cgroup
  Number aer_corrected;  // since boot
  Number aer_non_fatal;
  Number aer_fatal;

  [[nodiscard]] bool is_gpu() const { return kind != Kind::nvswitch; }
  [[nodiscard]] bool belongs_to_another_driver() const {
    return driver && !driver->empty() && !driver->starts_with("nvidia");
  }
};
constexpr auto names_of(BusDevice::Kind /*unused*/) {
  return std::to_array<std::string_view>({"compute-gpu", "display-gpu", "nvswitch"});
}

// The kind of an NVIDIA function with this PCI class and subclass, if it is one that matters here.
std::optional<BusDevice::Kind> bus_device_kind(std::int64_t pci_class);

struct InfinibandPort {
  std::string name;  // "mlx5_0/1"
  Text state;        // "ACTIVE", "INIT", "DOWN"
  Text physical_state;
  Text link_layer;  // "InfiniBand" or "Ethernet"
  Text board;
  Decimal rate_gbps;
  Number times_downed;
};

struct FabricManager {
  enum class Status { running, stopped, failed, found_no_switches };

  std::optional<Status> status;
  Text version;            // of the one that last started or tried to
  Text installed_version;  // of the program on disk
  Text refused_driver;     // the driver version that it would not work with
  Flag has_switches;       // its own log shows NVSwitches
  std::vector<Evidence> evidence;
};
constexpr auto names_of(FabricManager::Status /*unused*/) {
  return std::to_array<std::string_view>({"running", "stopped", "failed", "found-no-switches"});
}

// How the attempt to reach the driver ended, for NVML here or for nvidia-smi elsewhere.
struct DriverAccess {
  enum class Outcome {
    answered,
    no_library,
    denied,
    failed,
    crashed,
    hung,
    no_devices,
    not_loaded,
    version_mismatch,
    paused
  };

  Outcome outcome = Outcome::answered;
  Evidence evidence;
};
constexpr auto names_of(DriverAccess::Outcome /*unused*/) {
  return std::to_array<std::string_view>({"answered", "no-library", "denied", "failed", "crashed", "hung", "no-devices",
                                          "not-loaded", "version-mismatch", "paused"});
}

}  // namespace gpuward
