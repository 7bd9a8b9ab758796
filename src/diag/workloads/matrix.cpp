#include <fmt/core.h>

#include <algorithm>

#include "diag/workloads/matrix_load.h"
#include "diag/workloads/workloads.h"

namespace gpuward {
namespace {

// Multiply-adds that one multiprocessor can do in a cycle, by the instructions that the kernels use. None is given
// where it differs between products of one architecture, or is not known.
struct Width {
  int capability;
  std::array<int, 4> by_test;  // from TestKind::fp32 on
};
constexpr auto kWidths = std::to_array<Width>({{70, {64, 32, 0, 512}},
                                               {75, {64, 2, 0, 0}},
                                               {80, {64, 32, 64, 1024}},
                                               {86, {128, 2, 0, 0}},
                                               {89, {128, 2, 0, 0}},
                                               {90, {128, 64, 128, 2048}},
                                               {100, {128, 64, 0, 0}},
                                               {103, {128, 0, 0, 0}},
                                               {120, {128, 2, 0, 0}}});

Decimal ceiling_of(TestKind kind, cuda::Device& device) {
  const auto* entry = std::ranges::find(kWidths, device.capability(), &Width::capability);
  if (entry == kWidths.end()) return std::nullopt;
  const double ceiling =
      2.0 * entry->by_test.at(static_cast<std::size_t>(kind) - static_cast<std::size_t>(TestKind::fp32)) *
      device.attribute(cuda::Attribute::multiprocessors) * device.attribute(cuda::Attribute::clock_khz) / 1e9;
  return ceiling > 0 ? Decimal(ceiling) : std::nullopt;
}

}  // namespace

void test_matrix_product(Bench& bench, Deadline deadline, TestResult& result) {
  cuda::Device& device = bench.device();
  if (!MatrixLoad::is_supported(result.kind, device.capability())) {
    result.end = TestEnd::not_applicable;
    result.detail = "this GPU has no FP64 tensor cores";
    return;
  }
  MatrixLoad load(bench, result.kind);
  if (!load.check_reference(result)) return;
  result.ceiling = ceiling_of(result.kind, device);
  result.speed = run_batches(deadline, [&](unsigned repeats) -> Decimal {
    const std::size_t products = repeats * MatrixLoad::kStreams.size();
    const double seconds = device.time(MatrixLoad::kStreams, [&] {
      for (std::size_t i = 0; i < products; ++i) load.enqueue_product();
    });
    if (!load.check_products(result)) return std::nullopt;
    return billions_per_second(load.operations_per_product() * static_cast<double>(products) / 1e3, seconds);
  });
}

}  // namespace gpuward
