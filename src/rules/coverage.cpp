#include "rules/coverage.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

bool gave_no_answer(const Gpu& gpu) {
  return gpu.trouble == GpuTrouble::hung || gpu.trouble == GpuTrouble::crashed || gpu.trouble == GpuTrouble::denied;
}

bool driver_gave_no_answer(const NodeView& view) {
  return view.node.driver_access && view.node.driver_access->outcome != Outcome::answered && !view.has_readings();
}

std::string why_no_answer(const Snapshot& node, const DriverAccess& access) {
  const bool bus_has_gpus = node.bus && std::ranges::any_of(*node.bus, &BusDevice::is_gpu);
  const std::string& detail = access.evidence.text;
  if (node.bus && !bus_has_gpus &&
      holds(std::array{Outcome::no_library, Outcome::not_loaded, Outcome::no_devices}, access.outcome)) {
    return access.outcome == Outcome::no_library
               ? "this machine has no NVIDIA GPU on its PCI bus, and no NVIDIA driver"
               : fmt::format("this machine has no NVIDIA GPU on its PCI bus ({})", detail);
  }
  switch (access.outcome) {
    case Outcome::no_library:
      return fmt::format("the NVIDIA driver's library is not installed, or not mounted in this container ({})", detail);
    case Outcome::denied:
      return fmt::format("this user or container may not open /dev/nvidia* ({})", detail);
    case Outcome::failed:
      return fmt::format(
          "the driver refused ({}); a container that had GPUs loses them this way at a systemctl daemon-reload, so "
          "check on the host",
          detail);
    case Outcome::hung:
      return fmt::format("the driver hangs: {}", detail);
    case Outcome::crashed:
      return fmt::format("the driver's library crashed: {}", detail);
    default:
      return detail;
  }
}

void list_gaps_in_gpus(const NodeView& view, std::vector<Unchecked>& gaps) {
  for (const Gpu& gpu : view.node.gpus) {
    if (gave_no_answer(gpu)) gaps.push_back({gpu.label(), gpu.trouble_detail.value_or("it gave no answer")});
    if (gpu.trouble) continue;
    if (!gpu.failed_readings.empty())
      gaps.push_back({gpu.label(), "the driver failed to give its " + join(gpu.failed_readings, ", ")});
    if (!gpu.refused_readings.empty())
      gaps.push_back({gpu.label(), "the driver withheld its " + join(gpu.refused_readings, "; ")});
  }
  for (const BusDevice& device : view.node.bus.value_or(std::vector<BusDevice>{})) {
    if (!device.is_gpu() || view.node.gpu_at(device.pci)) continue;
    gaps.push_back({"GPU " + device.pci.text(),
                    device.belongs_to_another_driver() ? fmt::format("it is bound to {}", device.driver.value_or(""))
                    : device.withheld == true          ? "it is excluded from the driver, or from this job or container"
                                                       : "the NVIDIA driver does not hold this display GPU"});
  }
  const auto listed = std::ranges::count_if(view.node.gpus, &Gpu::was_read);
  if (listed > 0 && listed < view.node.gpu_count) {
    gaps.push_back({"gpus", fmt::format("the input lists {} of the node's {} GPUs", listed, *view.node.gpu_count)});
  }
}

// On a live node a reading that is absent is one that the GPU does not have, which leaves nothing unchecked.
void list_gaps_in_saved_input(const NodeView& view, std::vector<Unchecked>& gaps) {
  struct Topic {
    const char* what;
    const char* why;
    bool (*is_shown)(const Gpu&);
  };
  constexpr auto kTopics = std::to_array<Topic>({
      {"memory", "no ECC, row-remap or retired-page state in the input",
       [](const Gpu& gpu) { return gpu.remap_pending || gpu.retirement_pending; }},
      {"throttling", "no clock event reasons in the input",
       [](const Gpu& gpu) { return gpu.clock_reasons.has_value(); }},
      {"nvlink", "no NVLink data in the input",
       [](const Gpu& gpu) { return gpu.nvlink_states_known || !gpu.nvlinks.empty(); }},
  });
  const Snapshot& node = view.node;
  if (!node.driver_access && std::ranges::none_of(node.gpus, &Gpu::was_read)) {
    gaps.push_back({"gpus", "no nvidia-smi output in the input"});
  } else if (view.has_readings()) {
    for (const Topic& topic : kTopics) {
      if (std::ranges::none_of(node.gpus, topic.is_shown)) gaps.push_back({topic.what, topic.why});
    }
  }
  if (std::ranges::none_of(view.boots.current, &BootLog::is_kernel_log))
    gaps.push_back({"kernel-log", "no kernel log in the input"});
  if (!node.bus) gaps.push_back({"pci-bus", "no list of PCI devices in the input"});
  if (!node.infiniband) gaps.push_back({"infiniband", "no port states in the input"});
}

}  // namespace

std::vector<Unchecked> list_unchecked(const NodeView& view) {
  const Snapshot& node = view.node;
  std::vector<Unchecked> gaps;
  if (node.driver_access && driver_gave_no_answer(view))
    gaps.push_back({"gpus", why_no_answer(node, *node.driver_access)});
  list_gaps_in_gpus(view, gaps);
  append(gaps, node.unchecked);
  if (!node.driver_access || node.driver_access->evidence.source != "NVML") {
    list_gaps_in_saved_input(view, gaps);
  } else if (!node.bus && std::ranges::find(gaps, "pci-bus", &Unchecked::what) == gaps.end()) {
    gaps.push_back({"pci-bus", "/sys/bus/pci/devices is absent or empty"});
  }
  return gaps;
}

bool is_blind(const NodeView& view) {
  const auto is_unread = [](const Gpu& gpu) {
    return gpu.trouble == GpuTrouble::hung || gpu.trouble == GpuTrouble::crashed;
  };
  const auto& gpus = view.node.gpus;
  return driver_gave_no_answer(view) || std::ranges::any_of(gpus, is_unread) ||
         (std::ranges::any_of(gpus, gave_no_answer) && !view.has_readings()) ||
         (view.node.gpu_count == 0 && gpus.empty());
}

}  // namespace gpuward
