#pragma once

#include "model/gpu.h"

namespace gpuward {

// "process 4711 (python)", or nothing if the GPU, or that MIG device of it, is idle.
Text describe_use(const Gpu& gpu, const MigDevice* mig);

}  // namespace gpuward
