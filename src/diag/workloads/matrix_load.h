#pragma once

#include <array>

#include "diag/workloads/bench.h"

namespace gpuward {

// One matrix product, made again and again on two streams.
//
// The first result is the reference, and the host checks a sample of it. Every element of every later result is
// compared with it bit for bit. The kernels are deterministic, and each repeat gives every tile to another
// multiprocessor, so any difference is the GPU's fault. The operands use all of their mantissas.
class MatrixLoad {
 public:
  static constexpr std::array kStreams{cuda::Device::kFirstLoad, cuda::Device::kSecondLoad};

  struct Format;

  static bool is_supported(TestKind kind, int capability);

  // Makes the reference.
  MatrixLoad(Bench& bench, TestKind kind);

  void enqueue_product();

  // For a caller that is busy with other things: enqueues enough for the next moment.
  void top_up();

  // Each is false, and ends `result`, if it finds a wrong element. The second waits for what is enqueued.
  bool check_reference(TestResult& result);
  bool check_products(TestResult& result);

  [[nodiscard]] double operations_per_product() const { return 2.0 * product_.side * product_.side * product_.depth; }

 private:
  [[nodiscard]] double operand(const Pattern& matrix, unsigned row, unsigned column) const;
  [[nodiscard]] double element_in(kernels::U64 word, std::size_t position) const;

  Bench* bench_;
  const Format* format_;
  cuda::Launch launch_;
  kernels::Product product_;
  Pattern a_;
  Pattern b_;
  Buffer reference_;
  std::array<Buffer, kStreams.size()> results_;
  unsigned products_ = 0;
  double product_seconds_ = 0;
  double busy_until_ = 0;
};

}  // namespace gpuward
