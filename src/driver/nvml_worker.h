#pragma once

#include <functional>

#include "driver/nvml_process.h"

namespace gpuward::nvml {

using Send = std::function<void(const WorkerMessage&)>;

// The child's side. Each GPU has a thread of its own, since one that is stuck must not hide the others. With an
// interval it runs until the driver's list of GPUs changes.
void run_worker(const WorkerPlan& plan, WorkerTraces& traces, const Send& send);

}  // namespace gpuward::nvml
