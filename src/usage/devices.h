#pragma once

#include <string>
#include <vector>

#include "model/workload.h"

namespace gpuward {

// What can be given to a workload: each MIG device of a GPU that has any, else the GPU.
std::vector<Device> devices_of(const Gpu& gpu);

// What a name means to NVIDIA's container toolkit: "3", "3:1" for a MIG device, a UUID, or "all".
std::vector<Device> devices_named(std::string_view name, const std::vector<Gpu>& gpus);

}  // namespace gpuward
