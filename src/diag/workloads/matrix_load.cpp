#include "diag/workloads/matrix_load.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "diag/kernel_modules.h"
#include "diag/workloads/mismatches.h"

namespace gpuward {

using kernels::U64;

struct MatrixLoad::Format {
  std::size_t operand_bytes;
  std::size_t result_bytes;
  // Random bits become numbers of either sign from 1/8 up to 2, by fixing all but two bits of each exponent.
  U64 random_bits;
  U64 set_bits;
};

namespace {

constexpr MatrixLoad::Format kHalves{2, 4, 0x8fff8fff8fff8fff, 0x3000300030003000};
constexpr MatrixLoad::Format kFloats{4, 4, 0x81ffffff81ffffff, 0x3e0000003e000000};
constexpr MatrixLoad::Format kDoubles{8, 8, 0x803fffffffffffff, 0x3fc0000000000000};

struct Variant {
  const char* module;
  const char* kernel;
  kernels::TileShape tile;
};

Variant variant_for(TestKind kind, int capability) {
  const char* module = matrix_kernels(capability);
  if (kind == TestKind::fp32) return {module, "product_fp32", kernels::kWordTile};
  if (kind == TestKind::fp64) return {module, "product_fp64", kernels::kWordTile};
  if (kind == TestKind::fp64_tensor) return {module, "product_fp64_tensor", kernels::kWordTile};
  if (capability == 90) return {hopper_kernels(), "product_fp16_hopper", kernels::kHopperTile};
  return {module, "product_fp16_tensor", kernels::kHalfTile};
}

// Many waves of tiles, and on a large GPU so deep that the comparison costs little beside the product.
kernels::Product size_for(Bench& bench, const MatrixLoad::Format& format) {
  constexpr unsigned kStep = 256;
  const auto multiprocessors = static_cast<unsigned>(bench.device().attribute(cuda::Attribute::multiprocessors));
  const std::size_t room = bench.device().free_bytes() / 2;
  for (unsigned side = std::clamp(64 * multiprocessors / kStep * kStep, kStep, 8192U);; side -= kStep) {
    const unsigned depth = side >= 4096 ? 2 * side : side;
    if (side == kStep || side * (2 * format.operand_bytes * depth + 3 * format.result_bytes * side) <= room)
      return {.side = side, .depth = depth};
  }
}

}  // namespace

bool MatrixLoad::is_supported(TestKind kind, int capability) {
  return kind != TestKind::fp64_tensor || capability == 80 || capability == 90 || capability == 100;
}

MatrixLoad::MatrixLoad(Bench& bench, TestKind kind)
    : bench_(&bench),
      format_(kind == TestKind::fp32          ? &kFloats
              : kind == TestKind::fp16_tensor ? &kHalves
                                              : &kDoubles),
      product_(size_for(bench, *format_)),
      a_(random_pattern(2 * unix_time_now())),
      b_(random_pattern(2 * unix_time_now() + 1)) {
  cuda::Device& device = bench.device();
  const auto [module, kernel, tile] = variant_for(kind, device.capability());
  launch_ = {device.find(device.load(module), kernel, tile.shared_bytes),
             product_.side / kernels::kPanelRows * (product_.side / tile.columns), tile.threads, tile.shared_bytes};

  for (const auto& [pattern, address] : {std::pair(&a_, &product_.a), std::pair(&b_, &product_.b)}) {
    pattern->keep = format_->random_bits;
    pattern->flip = format_->set_bits;
    const Buffer matrix = bench.allocate(format_->operand_bytes * product_.side * product_.depth);
    bench.write(matrix, *pattern);
    *address = matrix.address;
  }
  const std::size_t result_bytes = format_->result_bytes * product_.side * product_.side;
  for (Buffer& buffer : results_) buffer = bench.allocate(result_bytes);
  reference_ = bench.allocate(result_bytes);
  product_.c = reference_.address;
  device.await();
  const double started = steady_seconds();
  device.launch(launch_, product_);
  device.await();
  product_seconds_ = steady_seconds() - started;
}

void MatrixLoad::top_up() {
  constexpr double kAheadSeconds = 0.02;
  const double now = steady_seconds();
  for (busy_until_ = std::max(busy_until_, now); busy_until_ < now + kAheadSeconds && bench_->works();
       busy_until_ += product_seconds_)
    enqueue_product();
}

void MatrixLoad::enqueue_product() {
  constexpr unsigned kRotationStep = 37;  // a prime, so that every offset comes up
  const std::size_t turn = ++products_ % kStreams.size();
  product_.c = results_.at(turn).address;
  product_.rotation = (product_.rotation + kRotationStep) % launch_.blocks;
  bench_->device().launch(launch_, product_, kStreams.at(turn));
  bench_->compare_and_clear(results_.at(turn), reference_, kStreams.at(turn));
}

double MatrixLoad::element_in(U64 word, std::size_t position) const {
  if (format_->result_bytes == sizeof(double)) return std::bit_cast<double>(word);
  return std::bit_cast<float>(static_cast<kernels::U32>(word >> position % 2 * 32));
}

double MatrixLoad::operand(const Pattern& matrix, unsigned row, unsigned column) const {
  const bool is_half = format_->operand_bytes == 2;
  const U64 index = (is_half ? kernels::packed_half_index : kernels::packed_index)(row, column, product_.depth);
  const U64 word = word_of(matrix, index * format_->operand_bytes / sizeof(U64) * sizeof(U64));
  return is_half ? kernels::half_to_float(word >> index % 4 * 16 & 0xffff) : element_in(word, index);
}

bool MatrixLoad::check_reference(TestResult& result) {
  constexpr unsigned kSamples = 256;
  const double epsilon = format_->result_bytes == sizeof(double) ? std::numeric_limits<double>::epsilon()
                                                                 : std::numeric_limits<float>::epsilon();
  for (unsigned sample = 0; sample < kSamples; ++sample) {
    const U64 position = kernels::scramble(a_.seed + sample) % (U64{product_.side} * product_.side);
    const auto row = static_cast<unsigned>(position / product_.side);
    const auto column = static_cast<unsigned>(position % product_.side);
    double expected = 0;
    double tolerance = 0;
    for (unsigned k = 0; k < product_.depth; ++k) {
      expected += operand(a_, row, k) * operand(b_, column, k);
      // Tensor cores add up to 16 products, each below 4, at once, and truncate where other units round.
      tolerance += 4 * epsilon * (std::abs(expected) + 64);
    }
    U64 word = 0;
    bench_->device().read(&word, reference_.address + position * format_->result_bytes / sizeof word * sizeof word,
                          sizeof word);
    const double actual = element_in(word, position);
    if (std::abs(actual - expected) <= tolerance) continue;
    result.end = TestEnd::wrong_arithmetic;
    result.detail = fmt::format("row {}, column {} of a matrix product differs from the host's answer", row, column);
    result.evidence.push_back(fmt::format("the host has {:.9g}, and the GPU {:.9g}", expected, actual));
    return false;
  }
  return true;
}

bool MatrixLoad::check_products(TestResult& result) {
  for (const auto stream : kStreams) bench_->device().await(stream);
  const auto found = bench_->take_differences();
  if (!found) return true;
  const Mismatches::Word& word = found->first[0];
  const bool is_second_float = format_->result_bytes == sizeof(float) && (word.expected ^ word.actual) << 32 == 0;
  const U64 position = word.offset / format_->result_bytes + (is_second_float ? 1 : 0);
  result.end = TestEnd::wrong_arithmetic;
  result.detail = fmt::format("{} differed between repeats of one matrix product, within the first {}",
                              count_of(*found), products_ + 1);
  result.evidence.push_back(fmt::format("row {}, column {} (address {:#x}) was first {:.17g}, and later {:.17g}",
                                        position / product_.side, position % product_.side, word.address,
                                        element_in(word.expected, position), element_in(word.actual, position)));
  return false;
}

}  // namespace gpuward
