#include "kubernetes/kubelet/device_ids.h"

#include <algorithm>

#include "base/text.h"
#include "usage/devices.h"

namespace gpuward::kubelet {
namespace {

constexpr std::size_t kLongestId = 128;

// True if there is no such part, or a whole one.
bool take_part(std::string_view& text, std::string_view marker, Number& number) {
  return !take(text, marker) || (number = take_unsigned(text)).has_value();
}

std::optional<DeviceId> with_replica(DeviceId id, std::string_view rest, std::string_view marker) {
  Number replica;
  if (!take_part(rest, marker, replica) || !rest.empty()) return std::nullopt;
  if (replica) id.replica = std::to_string(*replica);
  return id;
}

}  // namespace

std::optional<DeviceId> parse_device_id(std::string_view text) {
  if (text.size() > kLongestId) return std::nullopt;
  DeviceId id;
  if (take(text, "nvidia")) {
    id.minor = take_unsigned(text);
    if (!id.minor || !take_part(text, "/gi", id.gpu_instance)) return std::nullopt;
    return with_replica(std::move(id), text, "/vgpu");
  }
  // Drivers before 470 named a MIG device by its place.
  const bool is_by_place = text.starts_with("MIG-GPU-") && take(text, "MIG-");
  if (!text.starts_with("GPU-") && !text.starts_with("MIG-")) return std::nullopt;
  id.uuid = text.substr(0, text.find_first_of(":/"));
  text.remove_prefix(id.uuid.size());
  if (is_by_place) {
    const bool is_whole = take_part(text, "/", id.gpu_instance) && take_part(text, "/", id.compute_instance);
    if (!is_whole || !id.compute_instance) return std::nullopt;
  }
  return with_replica(std::move(id), text, "::");
}

std::vector<Device> devices_with(const DeviceId& id, const std::vector<Gpu>& gpus) {
  std::vector<Device> found;
  for (const Gpu& gpu : gpus) {
    const bool is_on_it = id.minor ? (gpu.minor ? gpu.minor : gpu.index) == id.minor : gpu.uuid == id.uuid;
    for (Device& device : devices_of(gpu)) {
      const auto mig = std::ranges::find(gpu.mig_devices, device.uuid, &MigDevice::uuid);
      const Number compute_instance = mig == gpu.mig_devices.end() ? Number() : mig->compute_instance;
      const bool is_the_part = (!id.gpu_instance || device.instance == id.gpu_instance) &&
                               (!id.compute_instance || compute_instance == id.compute_instance);
      if ((is_on_it || device.uuid == id.uuid) && is_the_part) found.push_back(std::move(device));
    }
  }
  return found;
}

}  // namespace gpuward::kubelet
