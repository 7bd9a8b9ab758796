#pragma once

#include <string>
#include <vector>

// The driver's files need not be on the loader's path. The GPU Operator keeps them in a container, whose root it shows
// at /run/nvidia/driver, and a pod sees the host's under some folder. GPUWARD_DRIVER_ROOT lists such roots.

namespace gpuward {

// As dlopen, by the usual search first.
void* load_driver_library(const char* name, int flags);

// What runs one of the driver's programs.
std::vector<std::string> driver_command(std::vector<std::string> command);

bool is_operators_driver();

}  // namespace gpuward
