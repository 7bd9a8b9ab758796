#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.h"
#include "model/evidence.h"
#include "model/gpu.h"

namespace gpuward {

enum class Severity { info, warning, critical };
constexpr auto names_of(Severity /*unused*/) {
  return std::to_array<std::string_view>({"info", "warning", "critical"});
}

// From the least to the most drastic: an incident takes the greatest action that any of its parts needs.
enum class Action { none, watch, check_application, fix_config, reset_gpu, reboot, fix_driver, service_hardware };
constexpr auto names_of(Action /*unused*/) {
  return std::to_array<std::string_view>(
      {"none", "watch", "check-application", "fix-config", "reset-gpu", "reboot", "fix-driver", "service-hardware"});
}

// A position in the node's list of GPUs.
using GpuRef = std::size_t;

// One incident: its cause, device, evidence and remedy.
struct Finding {
  struct Adjustment {
    Severity original = Severity::info;
    std::string reason;
    Text until;
  };

  std::string id;  // from kFindingKinds
  Severity severity = Severity::info;
  Action action = Action::none;
  Text code;  // "xid:79"
  std::optional<PciAddress> pci;
  Text uuid;
  Text subject;  // what it is about, if that is no PCI device: a port, a site check
  std::optional<GpuRef> gpu;
  std::vector<GpuRef> also_affects;  // other GPUs that are in the same state
  std::string summary;
  std::string fix;
  std::string clears_when;
  std::vector<std::string> consequences;  // codes, or the ids of findings that have none
  std::vector<Evidence> evidence;
  std::uint64_t log_lines = 0;
  Decimal logged_at;                     // the uptime of its last line
  bool from_one_look = false;            // a rough rule that stands in for one over time
  Number test_level;                     // set if only a test, of at least this level, can clear it
  std::optional<Adjustment> adjustment;  // set when the configuration changed or silenced it
};

}  // namespace gpuward
