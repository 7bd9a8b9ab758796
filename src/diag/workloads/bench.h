#pragma once

#include <optional>
#include <string_view>

#include "diag/kernels/arguments.h"
#include "driver/cuda_device.h"
#include "model/active_test.h"

namespace gpuward {

using kernels::Mismatches;
using kernels::Pattern;

// Device memory, in whole spans.
struct Buffer {
  cuda::Address address = 0;
  std::size_t bytes = 0;
  std::size_t offset = 0;  // of its start in the patterns

  [[nodiscard]] Buffer part(std::size_t from, std::size_t length) const {
    return {address + from, length, offset + from};
  }
  [[nodiscard]] unsigned spans() const { return static_cast<unsigned>(bytes / kernels::kSpanBytes); }
};

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

constexpr std::size_t in_whole_spans(std::size_t bytes) {
  return bytes / kernels::kSpanBytes * kernels::kSpanBytes;
}
constexpr Pattern constant_pattern(kernels::U64 word) {
  return {.keep = 0, .flip = word};
}
constexpr Pattern random_pattern(kernels::U64 seed) {
  return {.source = Pattern::Source::random, .seed = kernels::scramble(seed + 1)};
}
constexpr Pattern inverted(Pattern pattern) {
  pattern.flip = ~pattern.flip;
  return pattern;
}

// A device with the memory kernels loaded, and a place for them to note mismatches.
class Bench {
 public:
  Bench(cuda::Session& session, int position, TestDevice identity);

  [[nodiscard]] cuda::Device& device() { return device_; }
  [[nodiscard]] const TestDevice& identity() const { return identity_; }
  [[nodiscard]] bool works() const { return session_->works(); }

  // Of `most` bytes, or of `share` of the free memory if that is less.
  [[nodiscard]] std::size_t affordable(std::size_t most, double share);
  Buffer allocate(std::size_t bytes) { return {device_.allocate(bytes), bytes}; }

  // These only enqueue their work.
  void write(Buffer buffer, const Pattern& pattern) { sweep(buffer, {.written = pattern, .writes = true}); }
  void check(Buffer buffer, const Pattern& pattern) { sweep(buffer, {.mismatches = notes_, .expected = pattern}); }
  void replace(Buffer buffer, const Pattern& expected, const Pattern& written, bool descending);
  void add(Buffer target, Buffer source);
  void compare_and_clear(Buffer target, Buffer source, cuda::Device::StreamName on);

  // What has been found since the last call: by the checks, and by those comparisons that have been awaited.
  std::optional<Mismatches> take_mismatches() { return take(notes_); }
  std::optional<Mismatches> take_differences() { return take(comparison_notes_); }

 private:
  void sweep(Buffer buffer, kernels::Sweep pass);
  std::optional<Mismatches> take(cuda::Address notes);

  cuda::Session* session_;
  TestDevice identity_;
  cuda::Device device_;
  cuda::Kernel sweep_ = nullptr;
  cuda::Kernel compare_ = nullptr;
  cuda::Kernel add_ = nullptr;
  cuda::Address notes_ = 0;
  cuda::Address comparison_notes_ = 0;
};

}  // namespace gpuward
