// Whether every GPU is there, and answers.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

using enum Severity;
using Outcome = DriverAccess::Outcome;
constexpr Handling kOffBus{"gpu-off-bus", critical, Action::reboot};
constexpr Handling kMissing{"gpu-missing", critical, Action::reboot};
constexpr Handling kUnresponsive{"gpu-unresponsive", critical, Action::reset_gpu};

std::vector<std::string> failed_vitals(const Gpu& gpu) {
  std::vector<std::string> failed = gpu.failed_readings;
  std::erase_if(failed, [](const std::string& reading) {
    return std::ranges::find(vital_reading::kAll, reading) == vital_reading::kAll.end();
  });
  return failed;
}

std::optional<Finding> judge_trouble(const NodeView& view, GpuRef ref) {
  const Gpu& gpu = view.node.gpus[ref];
  const auto finding = [&](const Handling& handling, std::string_view what) {
    return view.about_gpu(ref, handling, what, gpu.trouble_detail.value_or(""));
  };
  if (gpu.trouble == GpuTrouble::lost)
    return finding(kOffBus, "is lost: it has fallen off the bus or cannot be reached");
  if (gpu.trouble == GpuTrouble::unknown_error)
    return finding({kUnresponsive.id, critical, Action::reboot}, "cannot be opened by the driver");
  if (gpu.trouble == GpuTrouble::irq_fault)
    return finding({kUnresponsive.id, critical, Action::reboot}, "has an interrupt fault");
  if (gpu.trouble == GpuTrouble::power_fault)
    return finding({"gpu-power-cable", critical, Action::service_hardware}, "has no auxiliary power");
  // When all of them hang, the fault may as well be in the driver or in gpuward, and the answer is "unknown".
  if (gpu.trouble == GpuTrouble::hung && view.has_readings())
    return finding(kUnresponsive, "hangs the driver's calls, while the others answer");

  // Some boards have no working sensor for one reading, and are none the worse for it.
  const std::vector<std::string> failed = failed_vitals(gpu);
  if (gpu.trouble || failed.empty()) return std::nullopt;
  const Handling handling = failed.size() > 1 ? kUnresponsive : Handling{kUnresponsive.id, warning, Action::watch};
  return view.about_gpu(ref, handling, "fails to report its " + join(failed, ", "), "the driver answers with an error");
}

bool driver_listed_everything(const Snapshot& node) {
  if (node.driver_access)
    return node.driver_access->outcome == Outcome::answered || node.driver_access->outcome == Outcome::no_devices;
  return node.gpu_count && node.gpu_count <= std::ranges::count_if(node.gpus, &Gpu::was_read);
}

void judge_bus(const NodeView& view, Findings& findings) {
  const Snapshot& node = view.node;
  // Without an address for each GPU that the driver listed, nobody can say which is missing.
  const bool comparable = driver_listed_everything(node) &&
                          std::ranges::all_of(node.gpus, [](const Gpu& gpu) { return gpu.pci.has_value(); });
  for (const BusDevice& device : node.bus.value_or(std::vector<BusDevice>{})) {
    if (device.belongs_to_another_driver()) continue;
    const auto gpu = node.gpu_at(device.pci);
    const bool answers = gpu && node.gpus[*gpu].was_read() && !node.gpus[*gpu].trouble;
    if (device.unresponsive == true && !answers) {
      Finding& finding = findings.emplace_back(view.about_device(
          device.pci, device.is_gpu() ? kOffBus : Handling{"nvswitch-fault", critical, Action::reboot},
          "does not answer on the PCIe bus"));
      finding.evidence.push_back({device.source, "its configuration space reads as all ones"});
    } else if (comparable && gpu && !node.gpus[*gpu].was_read() && device.withheld != true) {
      Finding& finding = findings.emplace_back(
          view.about_gpu(*gpu, kMissing, "is on the PCI bus, but the driver does not list it", ""));
      finding.evidence.push_back(
          {device.source, device.driver == "" ? "no driver is bound to it" : "it is on the bus"});
    }
  }
}

void judge_count(const NodeView& view, Findings& findings) {
  const Snapshot& node = view.node;
  const bool found_none = node.driver_access && node.driver_access->outcome == Outcome::no_devices;
  std::int64_t present = std::max<std::int64_t>(std::ssize(node.gpus), node.gpu_count.value_or(0));
  if (node.bus) present = std::max<std::int64_t>(present, std::ranges::count_if(*node.bus, &BusDevice::is_gpu));

  if (present < view.policy.gpus && (node.bus || found_none || std::ranges::any_of(node.gpus, &Gpu::was_read))) {
    findings.push_back(about_node(
        kMissing, fmt::format("The node has {}, and should have {}", counted(present, "GPU"), *view.policy.gpus),
        {{"configuration", fmt::format("gpus = {}", *view.policy.gpus)}}));
  } else if (found_none && !node.bus && node.gpus.empty()) {
    findings.push_back(about_node(kMissing, "The driver finds no GPU", {node.driver_access->evidence}));
  }
}

}  // namespace

void judge_presence(const NodeView& view, Findings& findings) {
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) {
    if (auto finding = judge_trouble(view, gpu)) findings.push_back(std::move(*finding));
  }
  judge_bus(view, findings);
  judge_count(view, findings);
}

}  // namespace gpuward
