#include "diag/speed_setting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

// Raised whenever a change to a test changes its speed, so that older results are no longer the measure.
constexpr int kMethod = 1;

// GB/s in one direction. The generation is the best that GPU and slot have in common, since an idle link slows down.
Decimal pcie_ceiling(const Gpu& gpu) {
  constexpr std::array kLaneSpeeds{0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  if (!gpu.pcie_width || gpu.pcie_max_generation < 1 || gpu.pcie_max_generation > std::ssize(kLaneSpeeds))
    return std::nullopt;
  return kLaneSpeeds.at(*gpu.pcie_max_generation - 1) * static_cast<double>(*gpu.pcie_width);
}

std::int64_t links_towards(const Gpu& from, const Gpu& to) {
  return std::ranges::count_if(from.nvlinks, [&](const NvLink& link) {
    return link.up == true && (link.peer_is_switch == true || (link.peer && link.peer == to.pci));
  });
}

// GB/s in one direction: 25 on NVLink 2 to 4, 50 on Blackwell's NVLink 5, and 14 on the bridges of the GA102 cards.
double nvlink_speed(const Gpu& gpu) {
  const std::string name = gpu.name.value_or("");
  if (contains(name, "B100") || contains(name, "B200") || contains(name, "B300")) return 50;
  return contains(name, "RTX A") || contains(name, "RTX 30") || name.ends_with(" A40") ? 14 : 25;
}

// These have the compute capability of an H100, and only part of its arithmetic.
bool is_cut_down(const Gpu& gpu) {
  const std::string name = replace_all(gpu.name.value_or(""), "-", " ") + ' ';
  return contains(name, " H800 ") || contains(name, " H20 ");
}

std::string model_of(const Gpu& gpu, const TestDevice& device) {
  const auto mig = std::ranges::find(gpu.mig_devices, device.mig, &MigDevice::uuid);
  return gpu.name.value_or("GPU") + (mig != gpu.mig_devices.end() ? " " + mig->profile.value_or("MIG") : "");
}

}  // namespace

void describe_setting(TestResult& result, const std::vector<Gpu>& gpus) {
  const auto gpu = std::ranges::find(gpus, result.device.gpu, &Gpu::uuid);
  const auto peer = result.peer ? std::ranges::find(gpus, result.peer->gpu, &Gpu::uuid) : gpus.end();
  if (gpu == gpus.end()) return;

  std::string circumstances = result.setting;
  if (traits_of(result.kind).subject != TestTraits::Subject::link) {
    // A very short test can end before its first sample.
    const TestLoad load = result.load.value_or(TestLoad{});
    const bool clocks_are_set = ((load.clock_reasons | gpu->clock_reasons.value_or(0)) & clock_reason::kClocksSet) != 0;
    if (clocks_are_set || (result.kind >= TestKind::fp32 && is_cut_down(*gpu))) result.ceiling.reset();
    circumstances = fmt::format(
        "{:.0f} W, ECC {}{}", gpu->power_limit_w.value_or(0), gpu->ecc_enabled == true ? "on" : "off",
        clocks_are_set ? fmt::format(", set to {} MHz", load.sm_clock_mhz.value_or(gpu->sm_clock_mhz.value_or(0)))
                       : "");
  } else if (peer == gpus.end()) {
    circumstances = "host";
    result.ceiling = pcie_ceiling(*gpu);
  } else if (const auto links = std::min(links_towards(*gpu, *peer), links_towards(*peer, *gpu)); links > 0) {
    result.ceiling = static_cast<double>(links) * nvlink_speed(*gpu);
  }
  result.model = model_of(*gpu, result.device);
  result.setting = fmt::format("{}, {}, method {}", result.model, circumstances, kMethod);
  // Such as Grace Hopper, whose copies to the host do not go by PCIe.
  if (result.ceiling && result.speed > *result.ceiling * 1.05) result.ceiling.reset();
}

}  // namespace gpuward
