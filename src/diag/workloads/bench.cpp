#include "diag/workloads/bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "diag/kernel_modules.h"

namespace gpuward {

Bench::Bench(cuda::Session& session, int position, TestDevice identity)
    : session_(&session), identity_(std::move(identity)), device_(session, position, identity_.uuid()) {
  if (const int capability = device_.capability(); capability < 70) {
    session.give_up(position, fmt::format("the tests need Volta or later, and this GPU has compute capability {}.{}",
                                          capability / 10, capability % 10));
  }
  cuda::Module module = device_.load(memory_kernels());
  sweep_ = device_.find(module, "sweep");
  compare_ = device_.find(module, "compare_and_clear");
  add_ = device_.find(module, "add");
  notes_ = device_.allocate(2 * sizeof(Mismatches));
  comparison_notes_ = notes_ + sizeof(Mismatches);
  device_.call(cuda::kSetBytes, notes_, 0, 2 * sizeof(Mismatches), device_.stream());
  device_.await();
}

std::size_t Bench::affordable(std::size_t most, double share) {
  const auto part = static_cast<std::size_t>(static_cast<double>(device_.free_bytes()) * share);
  return std::max<std::size_t>(in_whole_spans(std::min(most, part)), kernels::kSpanBytes);
}

void Bench::sweep(Buffer buffer, kernels::Sweep pass) {
  pass.memory = buffer.address;
  pass.offset = buffer.offset;
  device_.launch({sweep_, buffer.spans(), kernels::kSpanThreads}, pass);
}

void Bench::replace(Buffer buffer, const Pattern& expected, const Pattern& written, bool descending) {
  sweep(buffer,
        {.mismatches = notes_, .expected = expected, .written = written, .writes = true, .descending = descending});
}

void Bench::add(Buffer target, Buffer source) {
  device_.launch({add_, target.spans(), kernels::kSpanThreads}, kernels::TwoBuffers{target.address, source.address});
}

void Bench::compare_and_clear(Buffer target, Buffer source, cuda::Device::StreamName on) {
  device_.launch({compare_, target.spans(), kernels::kSpanThreads},
                 kernels::TwoBuffers{target.address, source.address, comparison_notes_}, on);
}

std::optional<Mismatches> Bench::take(cuda::Address notes) {
  Mismatches found{};
  device_.read(&found, notes, sizeof found);
  if (!works() || found.count == 0) return std::nullopt;
  // The notes cross the host link too, so one reading of them does not condemn a GPU.
  device_.read(&found, notes, sizeof found);
  if (!works() || found.count == 0) return std::nullopt;
  device_.call(cuda::kSetBytes, notes, 0, sizeof found, device_.stream());
  device_.await();
  return found;
}

}  // namespace gpuward
