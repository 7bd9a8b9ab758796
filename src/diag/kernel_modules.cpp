#include "diag/kernel_modules.h"

namespace gpuward {
namespace {

constexpr const char* kMatrixFromVolta =
#include "matrix_70.ptx.inc"
    ;
constexpr const char* kMatrixFromAmpere =
#include "matrix_80.ptx.inc"
    ;
constexpr const char* kMatrixFromHopper =
#include "matrix_90.ptx.inc"
    ;

}  // namespace

const char* memory_kernels() {
  return
#include "memory.ptx.inc"
      ;
}

const char* matrix_kernels(int capability) {
  return capability >= 90 ? kMatrixFromHopper : capability >= 80 ? kMatrixFromAmpere : kMatrixFromVolta;
}

const char* hopper_kernels() {
  return
#include "hopper.ptx.inc"
      ;
}

}  // namespace gpuward
