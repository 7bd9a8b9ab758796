#pragma once

#include <string_view>

#include "model/gpu.h"

// The files under /proc/driver/nvidia, which answer even when NVML does not.

namespace gpuward {

// "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue Mar  5 22:23:56 UTC 2024"
Text parse_driver_version_file(std::string_view text);

// One line of gpus/ADDRESS/information. True if it says that the GPU is excluded from use.
bool read_gpu_information_line(std::string_view line, Gpu& gpu);

}  // namespace gpuward
