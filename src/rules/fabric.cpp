// Fabric Manager, and each GPU's place in the NVSwitch fabric.

#include <fmt/core.h>

#include <algorithm>

#include "rules/rules.h"

namespace gpuward {
namespace {

using enum Severity;
using Status = FabricManager::Status;

// The host's own process list outranks any log.
FabricManager fabric_manager_of(const NodeView& view) {
  FabricManager known = view.node.fabric_manager;
  const bool seen_live = known.status.has_value();
  for (const BootLog& boot : view.boots.current) {
    if (!seen_live && boot.fabric_manager.status) known = boot.fabric_manager;
  }
  for (const auto* boots : {&view.boots.earlier, &view.boots.current}) {
    for (const BootLog& boot : *boots) {
      if (boot.fabric_manager.has_switches == true || !boot.switches.empty()) known.has_switches = true;
    }
  }
  return known;
}

// Nothing, where the input does not show whether there are any.
Flag has_nvswitches(const NodeView& view, const FabricManager& manager) {
  if (view.node.bus) {
    return std::ranges::any_of(*view.node.bus, [](const BusDevice& device) {
      return !device.is_gpu() && !device.belongs_to_another_driver();
    });
  }
  if (manager.status == Status::found_no_switches) return false;
  return manager.has_switches;
}

void judge_fabric_manager(const NodeView& view, Findings& findings) {
  const FabricManager manager = fabric_manager_of(view);
  const Flag has_switches = has_nvswitches(view, manager);
  if (!manager.status || has_switches == false) return;

  const Text driver = manager.refused_driver ? manager.refused_driver : view.node.driver_version;
  const Text version = manager.installed_version ? manager.installed_version : manager.version;
  const bool running = manager.status == Status::running;
  if (driver && version && driver != version && (manager.installed_version || !running)) {
    // One that is running started before the packages changed. It works until it is restarted.
    Finding finding = about_node({"fabric-manager-mismatch", running ? warning : critical, Action::fix_driver},
                                 fmt::format("Fabric Manager is version {}, but the driver is {}", *version, *driver),
                                 manager.evidence);
    if (manager.installed_version)
      finding.evidence.push_back({"nv-fabricmanager --version", *manager.installed_version});
    findings.push_back(std::move(finding));
  } else if (!running) {
    const bool harms = has_switches == true && !(view.is_just_booted() && manager.status == Status::stopped);
    findings.push_back(about_node(
        {"fabric-manager-down", harms ? critical : warning, Action::fix_driver},
        manager.status == Status::stopped ? "Fabric Manager is not running" : "Fabric Manager failed to start",
        manager.evidence));
  }
}

void judge_membership(const NodeView& view, GpuRef ref, Findings& findings) {
  const Gpu& gpu = view.node.gpus[ref];
  const auto report = [&](const Handling& handling, std::string_view what, std::string reading) {
    findings.push_back(view.about_gpu(ref, handling, what, std::move(reading)));
  };
  if (gpu.fabric_state > FabricState::completed) {
    const bool early = view.is_just_booted();
    report({"fabric-not-joined", early ? warning : critical, early ? Action::watch : Action::reset_gpu},
           early ? "has not joined the NVLink fabric yet; the node has only just booted"
                 : "has not joined the NVLink fabric",
           fmt::format("fabric state: {}", name_of(*gpu.fabric_state)));
  } else if (gpu.fabric_state && gpu.fabric_error) {
    report({"fabric-not-joined", critical, Action::reset_gpu}, "was refused by the NVLink fabric",
           "fabric status: " + *gpu.fabric_error);
  } else if (gpu.fabric_misconfigured == true) {
    report({"fabric-unhealthy", critical, Action::fix_config}, "is in an NVLink fabric that is configured wrongly",
           "fabric health: incorrect configuration");
  } else if (gpu.fabric_unhealthy == true && gpu.fabric_recovering != true) {
    report({"fabric-unhealthy", critical, Action::reset_gpu}, "is unhealthy in the NVLink fabric",
           gpu.fabric_route_unhealthy == true ? "fabric health: route unhealthy" : "fabric health: unhealthy");
  } else if (gpu.fabric_recovering == true || gpu.fabric_route_unhealthy == true || gpu.fabric_degraded == true) {
    const char* state = gpu.fabric_recovering == true ? "recovery in progress"
                        : gpu.fabric_degraded == true ? "degraded bandwidth"
                                                      : "an unhealthy route";
    report({"fabric-unhealthy", warning, Action::watch}, fmt::format("has {} in the NVLink fabric", state),
           fmt::format("fabric health: {}", state));
  }
}

}  // namespace

void judge_fabric(const NodeView& view, Findings& findings) {
  judge_fabric_manager(view, findings);
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) judge_membership(view, gpu, findings);
}

}  // namespace gpuward
