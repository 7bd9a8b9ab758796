#pragma once

#include <string_view>

#include "cuda/blocks.h"

namespace stand_in {

// One of gpuward's own kernels, compiled for the CPU.
struct CpuKernel {
  std::string_view name;
  void (*run)(const Grid& grid, const void* arguments);
  int products_per_cycle;  // on one of an H100's multiprocessors; 0 for a kernel that memory limits
};

const CpuKernel* find_kernel(std::string_view name);

}  // namespace stand_in
