#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "model/snapshot.h"

namespace gpuward {

// What sysfs and procfs under `root` show: the PCI bus, the kernel module and its GPUs, InfiniBand and Fabric Manager.
// Reading a dying device's files can block, so this belongs in a child process, and publishes all it has after each
// step.
void probe_host(const std::string& root, Deadline deadline, const std::function<void(const Snapshot&)>& publish);

}  // namespace gpuward
