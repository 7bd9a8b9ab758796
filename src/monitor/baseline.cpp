#include "monitor/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "model/merge.h"
#include "rules/advice.h"
#include "rules/mig_links.h"

namespace gpuward {
namespace {

using enum Severity;
constexpr std::string_view kAcceptAdvice = " If the change is deliberate, run: gpuward node accept.";

bool driver_listed_its_gpus(const Snapshot& node) {
  using Outcome = DriverAccess::Outcome;
  return node.driver_access &&
         (node.driver_access->outcome == Outcome::answered || node.driver_access->outcome == Outcome::no_devices);
}

// With as many GPUs as before, one that is gone was replaced. Cloud machines also come back with other GPUs.
bool has_fewer_gpus(const NodeMemory& memory, const Snapshot& node) {
  return driver_listed_its_gpus(node) &&
         std::ranges::count_if(node.gpus, &Gpu::was_read) < std::ranges::count_if(memory.gpus, &KnownGpu::expected);
}

// None of the remembered GPUs is here: the state directory came with a disk image, or the machine type has changed.
bool is_another_machine(const NodeMemory& memory, const Snapshot& node) {
  const auto is_stranger = [&](const Gpu& gpu) {
    return gpu.answered() && gpu.uuid && find_known(memory, gpu.uuid) == nullptr;
  };
  return !memory.gpus.empty() && !node.gpus.empty() && std::ranges::all_of(node.gpus, is_stranger);
}

bool learn_gpu(const Gpu& gpu, KnownGpu& known) {
  bool changed = !std::exchange(known.expected, true) || known.pci != gpu.pci;
  // In another slot it has other lanes and links.
  if (known.pci != gpu.pci) {
    known.pcie_width.reset();
    known.nvlinks_up.clear();
  }
  if (changed) {
    known.pci = gpu.pci;
    known.name = gpu.name;
    known.serial = gpu.serial;
  }
  for (const NvLink& link : gpu.nvlinks) {
    if (link.up != true || holds(known.nvlinks_up, link.index)) continue;
    known.nvlinks_up.push_back(link.index);
    changed = true;
  }
  if (is_under_load(gpu) && gpu.pcie_width > known.pcie_width) {
    known.pcie_width = gpu.pcie_width;
    changed = true;
  }
  return changed;
}

bool is_active_infiniband(const InfinibandPort& port) {
  return port.state == "ACTIVE" && port.link_layer != "Ethernet";
}

bool learn_ports(const std::vector<InfinibandPort>& ports, NodeMemory& memory) {
  bool changed = false;
  for (const InfinibandPort& port : ports) {
    if (!is_active_infiniband(port)) continue;
    auto known = std::ranges::find(memory.ports, port.name, &KnownPort::name);
    if (known != memory.ports.end() && known->rate_gbps >= port.rate_gbps) continue;
    if (known == memory.ports.end()) known = memory.ports.insert(known, {port.name});
    known->rate_gbps = port.rate_gbps;
    changed = true;
  }
  return changed;
}

void add_loss(Finding finding, const Look& look, Findings& findings) {
  if (look.view.is_just_booted() && finding.id != "gpu-missing") {
    finding.severity = warning;
    finding.action = Action::watch;
    finding.summary += "; the node has only just booted";
  }
  finding.fix =
      fix_for(finding.id, finding.action, finding.pci ? finding.pci->text() : "GPU") + std::string(kAcceptAdvice);
  // It says more than the one-look rule that it replaces.
  std::erase_if(findings,
                [&](const Finding& other) { return other.log_lines == 0 && is_same_incident(other, finding); });
  findings.push_back(std::move(finding));
}

void judge_links(const Look& look, GpuRef ref, const NodeMemory& memory, const KnownGpu& known, Findings& findings) {
  const Gpu& gpu = look.view.node.gpus[ref];
  const auto is_about_links = [](const std::string& reading) { return reading.starts_with("NVLink"); };
  const bool unreadable = std::ranges::any_of(gpu.failed_readings, is_about_links) ||
                          std::ranges::any_of(gpu.refused_readings, is_about_links);
  if (look.view.policy.nvlinks_per_gpu || unreadable || !has_lost_links(gpu, look.view.node, memory)) return;
  std::vector<std::string> lost;
  for (const std::int64_t index : known.nvlinks_up) {
    const auto link = std::ranges::find(gpu.nvlinks, index, &NvLink::index);
    if (link == gpu.nvlinks.end() || link->up != true) lost.push_back(std::to_string(index));
  }
  add_loss(look.view.about_gpu(ref, {"nvlink-down", critical, Action::reset_gpu},
                               fmt::format("has {} up, and used to have {}",
                                           counted(gpu.nvlinks_up().value_or(0), "NVLink"), known.nvlinks_up.size()),
                               "links that were up and are now down: " + join(lost, ", ")),
           look, findings);
}

void judge_width(const Look& look, GpuRef ref, const KnownGpu& known, Findings& findings) {
  const Gpu& gpu = look.view.node.gpus[ref];
  // A drained GPU is idle, and that must not clear the finding.
  const bool shows = is_under_load(gpu) || look.incident("pcie-link-narrow", gpu) != nullptr;
  if (!shows || !gpu.pcie_width || gpu.pcie_width >= known.pcie_width || !known.pcie_width) return;
  add_loss(look.view.about_gpu(
               ref, {"pcie-link-narrow", critical, Action::reboot},
               fmt::format("has a PCIe link of x{}, and used to have x{}", *gpu.pcie_width, *known.pcie_width),
               fmt::format("link width: {}", *gpu.pcie_width)),
           look, findings);
}

void judge_ports(const Look& look, const std::vector<InfinibandPort>& ports, const NodeMemory& memory,
                 Findings& findings) {
  // Adapters are renumbered across boots, so a missing name counts only if there are fewer ports.
  const bool has_fewer = std::ranges::count_if(ports, is_active_infiniband) < std::ssize(memory.ports) &&
                         !look.view.policy.infiniband_ports;
  for (const KnownPort& known : memory.ports) {
    const auto port = std::ranges::find(ports, known.name, &InfinibandPort::name);
    const bool active = port != ports.end() && is_active_infiniband(*port);
    if (active ? !port->rate_gbps || port->rate_gbps >= known.rate_gbps : !has_fewer) continue;
    const std::string now = port == ports.end() ? "gone"
                            : active            ? fmt::format("at {} Gb/s", port->rate_gbps.value_or(0))
                                                : port->state.value_or("in no state");
    Finding finding = about_node({"infiniband-port", critical, Action::service_hardware},
                                 fmt::format("InfiniBand port {} is {}, and used to be active at {} Gb/s", known.name,
                                             now, known.rate_gbps.value_or(0)),
                                 {{"/sys/class/infiniband/" + replace_all(known.name, "/", "/ports/"), now}});
    finding.subject = known.name;
    add_loss(std::move(finding), look, findings);
  }
}

bool is_accepted(const Finding& finding, const Look& look, const NodeMemory& memory) {
  if (finding.id == "nvlink-down")
    return !look.view.policy.nvlinks_per_gpu && find_known(memory, finding.uuid) != nullptr;
  return finding.id == "infiniband-port" && finding.subject;
}

}  // namespace

// By their number, since some clouds hand out the same links under other indexes.
bool has_lost_links(const Gpu& gpu, const Snapshot& node, const NodeMemory& memory) {
  const auto due = [&](const Gpu& one) -> std::int64_t {
    const KnownGpu* known = find_known(memory, one.uuid);
    return known != nullptr ? std::ssize(known->nvlinks_up) : 0;
  };
  return gpu.nvlinks_up().value_or(0) < due(gpu) && !lacks_links_for_mig(gpu, node, due);
}

const KnownGpu* find_known(const NodeMemory& memory, const Text& uuid) {
  const auto found = std::ranges::find_if(memory.gpus, [&](const KnownGpu& gpu) { return gpu.uuid == uuid; });
  return found == memory.gpus.end() ? nullptr : &*found;
}

KnownGpu* find_known(NodeMemory& memory, const Text& uuid) {
  const KnownGpu* found = find_known(std::as_const(memory), uuid);
  return found == nullptr ? nullptr : &memory.gpus[found - memory.gpus.data()];
}

KnownGpu& known_gpu(NodeMemory& memory, const std::string& uuid, std::int64_t date) {
  if (KnownGpu* known = find_known(memory, uuid)) return *known;
  if (memory.gpus.size() >= kMostGpus) {
    memory.gpus.erase(std::ranges::min_element(
        memory.gpus, {}, [](const KnownGpu& gpu) { return std::pair(gpu.expected, gpu.last_seen); }));
  }
  return memory.gpus.emplace_back(KnownGpu{.uuid = uuid, .first_seen = date});
}

void recall_gpus(const NodeMemory& memory, Snapshot& node) {
  if (is_another_machine(memory, node)) return;
  std::vector<const KnownGpu*> absent;
  for (const KnownGpu& known : memory.gpus) {
    const auto in_slot = known.pci ? node.gpu_at(*known.pci) : std::nullopt;
    const bool replaced = in_slot && node.gpus[*in_slot].uuid && node.gpus[*in_slot].was_read();
    if (known.expected && !replaced && !(node.gpu_with_uuid(known.uuid) && !in_slot)) absent.push_back(&known);
  }
  std::ranges::sort(absent, {}, &KnownGpu::pci);
  const bool lists_absent = has_fewer_gpus(memory, node) || !driver_listed_its_gpus(node);
  for (const KnownGpu* known : absent) {
    const Gpu identity{.uuid = known->uuid, .pci = known->pci, .name = known->name, .serial = known->serial};
    const auto in_slot = known->pci ? node.gpu_at(*known->pci) : std::nullopt;
    if (in_slot && node.gpus[*in_slot].was_read()) {
      merge_gpu(node.gpus[*in_slot], identity, Prefer::existing);
      continue;
    }
    // NVML numbers GPUs in bus order, so the nameless pair off with the absent.
    const auto nameless =
        std::ranges::find_if(node.gpus, [](const Gpu& gpu) { return gpu.trouble && !gpu.pci && !gpu.uuid; });
    if (nameless != node.gpus.end()) {
      merge_gpu(*nameless, identity, Prefer::existing);
      if (in_slot) node.gpus.erase(node.gpus.begin() + static_cast<std::ptrdiff_t>(*in_slot));
    } else if (in_slot) {
      merge_gpu(node.gpus[*in_slot], identity, Prefer::existing);
    } else if (lists_absent) {
      node.gpus.push_back(identity);
    }
  }
}

bool learn_baseline(const Look& look, NodeMemory& memory) {
  const Snapshot& node = look.view.node;
  bool changed = is_another_machine(memory, node);
  if (changed) forget_baseline(memory);
  if (driver_listed_its_gpus(node) && !has_fewer_gpus(memory, node)) {
    for (KnownGpu& known : memory.gpus) {
      if (known.expected && !node.gpu_with_uuid(known.uuid)) changed = std::exchange(known.expected, false);
    }
  }
  for (const Gpu& gpu : node.gpus) {
    if (!gpu.answered() || !gpu.uuid) continue;
    KnownGpu& known = known_gpu(memory, *gpu.uuid, look.date);
    known.last_seen = look.date;
    changed = learn_gpu(gpu, known) || changed;
  }
  if (!node.infiniband) return changed;
  if (std::ranges::count_if(*node.infiniband, is_active_infiniband) >= std::ssize(memory.ports)) {
    const auto was_renamed = [&](const KnownPort& known) {
      return std::ranges::none_of(*node.infiniband, [&](const InfinibandPort& port) {
        return port.name == known.name && is_active_infiniband(port);
      });
    };
    changed = std::erase_if(memory.ports, was_renamed) > 0 || changed;
  }
  return learn_ports(*node.infiniband, memory) || changed;
}

void judge_baseline(const Look& look, const NodeMemory& memory, Findings& findings) {
  const Snapshot& node = look.view.node;
  if (memory.accepted_at)
    std::erase_if(findings, [&](const Finding& finding) { return is_accepted(finding, look, memory); });
  for (GpuRef ref = 0; ref < node.gpus.size(); ++ref) {
    const Gpu& gpu = node.gpus[ref];
    const KnownGpu* known = find_known(memory, gpu.uuid);
    if (known == nullptr || !known->expected) continue;
    if (gpu.answered()) {
      judge_links(look, ref, memory, *known, findings);
      judge_width(look, ref, *known, findings);
    } else if (!gpu.was_read() && driver_listed_its_gpus(node) &&
               !(look.view.policy.gpus <= node.gpu_count && look.view.policy.gpus)) {
      Finding finding = look.view.about_gpu(ref, {"gpu-missing", critical, Action::reboot},
                                            "has vanished: the node had it, and the driver no longer lists it", "");
      finding.evidence.push_back({"history", "last seen " + format_utc(known->last_seen, "%F %T UTC")});
      add_loss(std::move(finding), look, findings);
    }
  }
  if (node.infiniband) judge_ports(look, *node.infiniband, memory, findings);
}

void forget_baseline(NodeMemory& memory) {
  for (KnownGpu& known : memory.gpus) {
    known.expected = false;
    known.nvlinks_up.clear();
    known.pcie_width.reset();
  }
  memory.ports.clear();
  memory.accepted_at.reset();
}

}  // namespace gpuward
