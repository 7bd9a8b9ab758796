#pragma once

#include <string>
#include <vector>

#include "base/environment.h"

namespace gpuward {

// A container has no systemctl or journalctl of its own. GPUWARD_HOST_PID names a process of the host's, among whose
// mounts they are then run.
inline std::optional<std::string> host_pid() {
  return environment_variable("GPUWARD_HOST_PID");
}

inline std::vector<std::string> on_host(std::vector<std::string> command) {
  if (const auto pid = host_pid()) command.insert(command.begin(), {"nsenter", "--target", *pid, "--mount", "--"});
  return command;
}

}  // namespace gpuward
