#include "rules/node_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/merge.h"
#include "rules/test_record.h"

namespace gpuward {
namespace {

bool is_ours(const BusDevice& device) {
  return device.is_gpu() && device.withheld != true && !device.belongs_to_another_driver();
}

// A lost GPU cannot say where it is. NVML numbers GPUs in bus order, so if as many are lost as the bus has to spare,
// they pair off.
void place_lost_gpus(Snapshot& node) {
  std::vector<PciAddress> spare;
  for (const BusDevice& device : node.bus.value_or(std::vector<BusDevice>{})) {
    const auto gpu = node.gpu_at(device.pci);
    if (is_ours(device) && (!gpu || !node.gpus[*gpu].was_read())) spare.push_back(device.pci);
  }
  const auto is_unplaced = [](const Gpu& gpu) { return gpu.trouble && !gpu.pci; };
  if (std::ranges::count_if(node.gpus, is_unplaced) != std::ssize(spare)) return;
  std::ranges::sort(spare);
  for (const PciAddress& address : spare) {
    Gpu known{.pci = address};
    if (const auto entry = node.gpu_at(address)) {
      known = std::move(node.gpus[*entry]);
      node.gpus.erase(node.gpus.begin() + static_cast<std::ptrdiff_t>(*entry));
    }
    merge_gpu(*std::ranges::find_if(node.gpus, is_unplaced), known, Prefer::existing);
  }
}

void add_gpu(Snapshot& node, const Gpu& gpu) {
  auto same = gpu.pci ? node.gpu_at(*gpu.pci) : std::nullopt;
  if (!same && gpu.uuid) same = node.gpu_with_uuid(*gpu.uuid);
  if (same) {
    merge_gpu(node.gpus[*same], gpu, Prefer::existing);
  } else if (node.gpus.size() < kMostGpus) {
    node.gpus.push_back(gpu);
  }
}

bool names_a_gpu(const Signature& event) {
  if (event.kind == EventKind::pcie_error || event.kind == EventKind::pcie_unrecovered) return false;
  return event.device && event.kind != EventKind::sxid;
}

void add_gpus_from(const BootLog& boot, Snapshot& node) {
  for (const auto& [address, identity] : boot.gpus)
    add_gpu(node, {.uuid = identity.uuid, .pci = address, .serial = identity.serial});
  for (const Event& event : boot.log.events()) {
    if (names_a_gpu(event.signature) && !node.gpu_at(*event.signature.device))
      add_gpu(node, {.pci = event.signature.device});
  }
}

// DCGM knows a GPU only by its index, which adds nothing to a listing that lacks it.
void add_gpus_from(const std::vector<DcgmReport>& reports, Snapshot& node) {
  if (std::ranges::any_of(node.gpus, &Gpu::was_read)) return;
  for (const DcgmReport& report : reports) {
    for (const DcgmResult& result : report.results) {
      if (result.gpu && std::ranges::count(node.gpus, result.gpu, &Gpu::index) == 0)
        add_gpu(node, {.index = result.gpu});
    }
  }
}

}  // namespace

NodeView::NodeView(Snapshot snapshot, Policy site_policy)
    : node(std::move(snapshot)),
      policy(std::move(site_policy)),
      boots(sort_boots(std::move(node.boots), node.taken_at)),
      read_driver_version(node.driver_version) {
  std::erase_if(node.gpus, [&](const Gpu& gpu) {
    const BusDevice* device = gpu.pci ? on_bus(*gpu.pci) : nullptr;
    return !gpu.was_read() && device != nullptr && !is_ours(*device);
  });
  place_lost_gpus(node);
  drop_provoked_events(node.tests, boots.current);
  for (const BusDevice& device : node.bus.value_or(std::vector<BusDevice>{})) {
    if (is_ours(device) && (device.kind == BusDevice::Kind::compute_gpu || device.driver == "nvidia"))
      add_gpu(node, {.pci = device.pci});
  }
  for (const BootLog& boot : boots.current) {
    add_gpus_from(boot, node);
    if (!node.driver_version) node.driver_version = boot.driver_version;
  }
  add_gpus_from(node.tools.dcgm, node);
  std::ranges::stable_sort(node.gpus, {},
                           [](const Gpu& gpu) { return std::tuple(!gpu.index, gpu.index, !gpu.was_read()); });
}

const BusDevice* NodeView::on_bus(const PciAddress& address) const {
  if (!node.bus) return nullptr;
  const auto found =
      std::ranges::find_if(*node.bus, [&](const BusDevice& device) { return device.pci.same_slot(address); });
  return found == node.bus->end() ? nullptr : &*found;
}

bool NodeView::is_switch(const PciAddress& address) const {
  if (const BusDevice* device = on_bus(address)) return !device->is_gpu();
  const auto names_it = [&](const BootLog& boot) { return boot.switches.contains(address); };
  return std::ranges::any_of(boots.current, names_it) || std::ranges::any_of(boots.earlier, names_it);
}

bool NodeView::has_readings() const {
  return std::ranges::any_of(node.gpus, [](const Gpu& gpu) { return gpu.was_read() && !gpu.trouble; });
}

Finding NodeView::about_gpu(GpuRef gpu, const Handling& handling, std::string_view what, std::string reading) const {
  const Gpu& subject = node.gpus.at(gpu);
  Finding finding = about_node(handling, fmt::format("{} {}", subject.label(), what), {});
  finding.gpu = gpu;
  finding.pci = subject.pci;
  finding.uuid = subject.uuid;
  if (!reading.empty()) finding.evidence.push_back({subject.source, std::move(reading)});
  return finding;
}

Finding NodeView::about_device(const PciAddress& address, const Handling& handling, std::string_view what) const {
  if (const auto gpu = node.gpu_at(address); gpu && !is_switch(address)) return about_gpu(*gpu, handling, what, "");
  Finding finding =
      about_node(handling, fmt::format("{} {} {}", is_switch(address) ? "NVSwitch" : "GPU", address.text(), what), {});
  finding.pci = address;
  return finding;
}

Finding about_node(const Handling& handling, std::string summary, std::vector<Evidence> evidence) {
  return {.id = std::string(std::string_view(handling.id)),
          .severity = handling.severity,
          .action = handling.action,
          .summary = std::move(summary),
          .evidence = std::move(evidence)};
}

}  // namespace gpuward
