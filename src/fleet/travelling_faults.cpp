#include "fleet/travelling_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kMostQuoted = 10;

// What struck many nodes at once, or is cured by software, says nothing of one GPU.
bool speaks_against_gpu(const FleetIncident& fault) {
  constexpr std::array kOfHardware{Action::reset_gpu, Action::reboot, Action::service_hardware};
  return fault.node && !fault.part_of && !fault.is_found_by_hub && holds(kOfHardware, fault.finding.action);
}

}  // namespace

std::optional<FleetFinding> find_travelling_fault(const Stay& stay, std::span<const FleetIncident> faults) {
  if (stay.left_at || !stay.gpu.uuid) return std::nullopt;
  std::vector<const FleetIncident*> own;
  for (const FleetIncident& fault : faults) {
    if (speaks_against_gpu(fault)) own.push_back(&fault);
  }
  std::ranges::sort(own, {}, [](const FleetIncident* fault) { return std::pair(fault->opened_at, fault->id); });
  std::vector<std::string> nodes;
  for (const FleetIncident* fault : own) add_once(nodes, *fault->node);
  if (nodes.size() < 2) return std::nullopt;

  const GpuProfile& gpu = stay.gpu;
  Finding finding = hub_finding(
      "fault-follows-gpu", Action::service_hardware,
      fmt::format("{}{} has had hardware faults in {} nodes: {}",
                  Gpu{.index = gpu.index, .uuid = gpu.uuid, .pci = gpu.pci}.label(),
                  gpu.serial ? fmt::format(" (serial {})", *gpu.serial) : "", nodes.size(), some_of(nodes)));
  finding.uuid = gpu.uuid;
  finding.pci = gpu.pci;
  for (const FleetIncident* fault : std::span(own).last(std::min(own.size(), kMostQuoted))) {
    finding.evidence.push_back({*fault->node, fmt::format("{} UTC: {} [{}]", format_utc(fault->opened_at, "%F %R"),
                                                          fault->finding.summary, fault->finding.id)});
  }
  return finding_on({stay.node}, fmt::format("{}{}/{}", kTravelFamily, stay.node, *gpu.uuid), std::move(finding));
}

}  // namespace gpuward::fleet
