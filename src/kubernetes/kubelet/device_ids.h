#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/workload.h"

namespace gpuward::kubelet {

// What a device plugin's id for a GPU says.
struct DeviceId {
  std::string uuid;  // of a GPU or a MIG device; GKE gives the minor number instead
  Number minor;
  Number gpu_instance;
  Number compute_instance;
  Text replica;

  bool operator==(const DeviceId&) const = default;
};

// "GPU-UUID", "MIG-UUID" and "MIG-GPU-UUID/3/0", each with or without "::REPLICA"; "nvidia0" and "nvidia0/gi3", each
// with or without "/vgpuREPLICA". No other kind of device has such ids, so the resource's name does not matter.
std::optional<DeviceId> parse_device_id(std::string_view text);

// A GPU in MIG mode stands for all its MIG devices.
std::vector<Device> devices_with(const DeviceId& id, const std::vector<Gpu>& gpus);

}  // namespace gpuward::kubelet
