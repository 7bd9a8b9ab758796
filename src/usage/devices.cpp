#include "usage/devices.h"

#include <algorithm>

#include "base/text.h"
#include "mig/models.h"

namespace gpuward {
namespace {

// Of the GPU's SMs. For a model that the table lacks, its share of the memory has to do.
double share_of(const MigDevice& device, const Gpu& gpu) {
  constexpr double kUsualSlices = 7;
  const auto name =
      mig::parse_profile(device.profile.value_or("")).value_or(mig::ProfileName{.slices = 1, .compute = 1});
  const double compute = name.compute;
  if (const auto model = mig::find_model(gpu.name.value_or(""), gpu.memory_total_mib))
    return compute / (*model)->geometry().slices();
  if (!device.memory_total_mib || gpu.memory_total_mib <= 0) return compute / kUsualSlices;
  return static_cast<double>(*device.memory_total_mib) / static_cast<double>(*gpu.memory_total_mib) * compute /
         name.slices;
}

}  // namespace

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
    device.size = std::clamp(share_of(mig, gpu), 0.01, 1.0);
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
