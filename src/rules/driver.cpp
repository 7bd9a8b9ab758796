// The state of the driver as a whole, and what it asks for.

#include <fmt/core.h>

#include <algorithm>

#include "rules/assessment.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

// nvidia-smi prints only the first two parts of the library's version.
bool versions_differ(const Text& library, const Text& module) {
  return library && module && *library != *module && !module->starts_with(*library + '.');
}

Finding mismatch(const Snapshot& node, Severity severity, const Evidence& evidence) {
  std::string summary = "The driver's libraries and its loaded kernel module differ in version";
  if (versions_differ(node.library_version, node.driver_version)) {
    summary = fmt::format("The driver's libraries are version {}, but the loaded kernel module is {}",
                          *node.library_version, *node.driver_version);
  }
  return about_node({"driver-mismatch", severity, Action::fix_driver}, summary, {evidence});
}

// With no library to ask, the bus decides. A display GPU may be left without a driver on purpose.
bool driver_is_missing(const Snapshot& node, Outcome outcome) {
  if (outcome != Outcome::not_loaded && outcome != Outcome::no_library) return false;
  if (!node.bus) return outcome == Outcome::not_loaded;
  const auto lacks_driver = [&](const BusDevice& device) {
    if (!device.is_gpu() || device.driver.value_or("").starts_with("vfio") || device.driver == "nvidia") return false;
    return outcome == Outcome::not_loaded || (device.kind == BusDevice::Kind::compute_gpu && !node.driver_version);
  };
  return std::ranges::any_of(*node.bus, lacks_driver);
}

}  // namespace

void judge_driver(const NodeView& view, Findings& findings) {
  const Snapshot& node = view.node;
  if (node.driver_access) {
    const auto& [outcome, evidence] = *node.driver_access;
    if (outcome == Outcome::version_mismatch || versions_differ(node.library_version, node.driver_version)) {
      findings.push_back(
          mismatch(node, outcome == Outcome::answered ? Severity::warning : Severity::critical, evidence));
    } else if (driver_is_missing(node, outcome)) {
      findings.push_back(about_node({"driver-not-loaded", Severity::critical, Action::fix_driver},
                                    "The NVIDIA driver is not loaded", {evidence}));
    }
  }
  for (GpuRef gpu = 0; gpu < node.gpus.size(); ++gpu) {
    if (node.gpus[gpu].persistence != false) continue;
    findings.push_back(view.about_gpu(gpu, {"persistence-off", Severity::info, Action::fix_config},
                                      "has persistence mode off", "persistence mode: disabled"));
  }
}

void judge_recovery_actions(const NodeView& view, Findings& findings) {
  for (GpuRef ref = 0; ref < view.node.gpus.size(); ++ref) {
    const Gpu& gpu = view.node.gpus[ref];
    const bool refuses_calls = gpu.trouble == GpuTrouble::needs_reset;
    const Recovery recovery =
        std::max(gpu.recovery.value_or(Recovery::none), refuses_calls ? Recovery::reset : Recovery::none);
    if (recovery == Recovery::none) continue;
    const Assessment assessment = assess_recovery(recovery);
    findings.push_back(view.about_gpu(
        ref, assessment.handling, assessment.what,
        refuses_calls ? gpu.trouble_detail.value_or("") : fmt::format("recovery action: {}", name_of(recovery))));
  }
}

}  // namespace gpuward
