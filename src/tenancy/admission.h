#pragma once

#include <functional>

#include "tenancy/inventory.h"

namespace gpuward::lab {

// Asks the driver, so it is called only for a name that is no UUID of the group's.
using GpuSource = std::function<Result<const Inventory*>()>;

// Whether a container stays within what its group has; if so, the devices that it gets. Where the host folders of its
// mounts really are is for the caller to see to, with admit_folder().
Ruling<std::vector<Share>> admit(const Lab& lab, const Group& group, const Reach& reach, const GpuSource& gpus);

// Variables by which NVIDIA's container toolkit hands out devices.
constexpr std::string_view kVisibleDevices = "NVIDIA_VISIBLE_DEVICES";
bool hands_out_devices(std::string_view variable);

// Adds what the environment reaches. A value that is the image's own is overridden by a request for GPUs.
void add_environment(const std::vector<std::string>& environment, const std::vector<std::string>& of_the_image,
                     Reach& reach);

}  // namespace gpuward::lab
