#include "usage/devices.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward {

int slices_of_model(std::string_view model) {
  return contains(model, "A30") || contains(model, "RTX PRO") ? 4 : 7;
}

std::vector<Device> devices_of(const Gpu& gpu) {
  if (!gpu.uuid) return {};
  const Device whole{.uuid = *gpu.uuid,
                     .gpu = *gpu.uuid,
                     .index = gpu.index,
                     .model = gpu.name,
                     .memory_mib = gpu.memory_total_mib,
                     .has_mig = gpu.mig_enabled.has_value()};
  std::vector<Device> devices;
  for (const MigDevice& mig : gpu.mig_devices) {
    if (!mig.uuid) continue;
    Device& device = devices.emplace_back(whole);
    device.uuid = *mig.uuid;
    device.instance = mig.gpu_instance.value_or(0);
    device.profile = mig.profile;
    device.memory_mib = mig.memory_total_mib;
    // The first number of "3g.40gb", or of "1c.3g.40gb" for a part of that instance.
    std::string_view profile = mig.profile ? std::string_view(*mig.profile) : "";
    const auto slices = static_cast<double>(take_unsigned(profile).value_or(1));
    device.size = std::clamp(slices / slices_of_model(gpu.name.value_or("")), 0.01, 1.0);
  }
  if (devices.empty()) devices.push_back(whole);
  return devices;
}

std::vector<Device> devices_named(std::string_view name, const std::vector<Gpu>& gpus) {
  std::vector<Device> named;
  const bool is_uuid = name.starts_with("GPU-") || name.starts_with("MIG-");
  const Number index = parse_integer(name.substr(0, name.find(':')));
  const Number mig_index = parse_integer(after(name, ":").value_or(""));
  for (const Gpu& gpu : gpus) {
    for (Device& device : devices_of(gpu)) {
      const auto mig = std::ranges::find(gpu.mig_devices, device.uuid, &MigDevice::uuid);
      const bool has_number =
          index && gpu.index == index && (!mig_index || (mig != gpu.mig_devices.end() && mig->index == mig_index));
      if (name == "all" || has_number || (is_uuid && (device.uuid.starts_with(name) || device.gpu.starts_with(name))))
        named.push_back(std::move(device));
    }
  }
  return named;
}

}  // namespace gpuward
