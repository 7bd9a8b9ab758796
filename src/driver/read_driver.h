#pragma once

#include "base/time.h"
#include "model/snapshot.h"

namespace gpuward {

// Reads every GPU through NVML in a child process, and returns by the deadline whatever the driver does. A missing,
// hung or crashing driver is described in the snapshot.
Snapshot read_driver(Deadline deadline);

}  // namespace gpuward
