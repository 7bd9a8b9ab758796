#pragma once

// The kernels as PTX, which the driver compiles for the GPU at hand.

namespace gpuward {

const char* memory_kernels();
const char* matrix_kernels(int capability);  // 70 for Volta
const char* hopper_kernels();                // for 90 alone

}  // namespace gpuward
