#include "cuda/kernels.h"

#include <algorithm>

#include "cuda/cpu_primitives.h"

// NOLINTBEGIN(bugprone-suspicious-include, cppcoreguidelines-pro-type-member-init): registers are filled by loads
#include "diag/kernels/hopper.cu"
#include "diag/kernels/matrix.cu"
#include "diag/kernels/memory.cu"
// NOLINTEND(bugprone-suspicious-include, cppcoreguidelines-pro-type-member-init)

namespace stand_in {
namespace {

namespace kernels = gpuward::kernels;

template <class Arguments, void (*kKernel)(Arguments)>
void run(const Grid& grid, const void* arguments) {
  run_grid(grid, [own = *static_cast<const Arguments*>(arguments)] { kKernel(own); });
}

constexpr auto kKernels = std::to_array<CpuKernel>({
    {"sweep", run<kernels::Sweep, kernels::sweep>, 0},
    {"compare_and_clear", run<kernels::TwoBuffers, kernels::compare_and_clear>, 0},
    {"add", run<kernels::TwoBuffers, kernels::add>, 0},
    {"product_fp32", run<kernels::Product, kernels::product_fp32>, 128},
    {"product_fp64", run<kernels::Product, kernels::product_fp64>, 64},
    {"product_fp64_tensor", run<kernels::Product, kernels::product_fp64_tensor>, 128},
    {"product_fp16_tensor", run<kernels::Product, kernels::product_fp16_tensor>, 1024},
    {"product_fp16_hopper", run<kernels::Product, kernels::product_fp16_hopper>, 2048},
});

}  // namespace

const CpuKernel* find_kernel(std::string_view name) {
  const auto* found = std::ranges::find(kKernels, name, &CpuKernel::name);
  return found == kKernels.end() ? nullptr : found;
}

}  // namespace stand_in
