#pragma once

#include <functional>
#include <span>

#include "diag/workloads/bench.h"

// The tests themselves, as they run in the child process. Each makes at least one whole round, however short its time.

namespace gpuward {

// Each gets a result that has passed so far. A failure of the session overrides whatever it then says.
void test_context(Bench& bench, Deadline deadline, TestResult& result);
void test_memory(Bench& bench, Deadline deadline, TestResult& result);
void test_memory_bandwidth(Bench& bench, Deadline deadline, TestResult& result);
void test_host_to_device(Bench& bench, Deadline deadline, TestResult& result);
void test_device_to_host(Bench& bench, Deadline deadline, TestResult& result);
void test_matrix_product(Bench& bench, Deadline deadline, TestResult& result);

// These report only what they saw while the session worked.
using ResultSink = std::function<void(TestResult)>;
void test_peer_copies(std::span<Bench> benches, Deadline deadline, const ResultSink& report);
void test_all_reduce(std::span<Bench> benches, Deadline deadline, const ResultSink& report);

// Calls `batch` until the deadline, or until it returns no speed, and returns the median speed. `repeats` grows until a
// batch is long enough to keep the GPU busy, and no further, so that a hang soon shows.
Decimal run_batches(Deadline deadline, const std::function<Decimal(unsigned repeats)>& batch);

// Billions a second, if any time has passed.
inline Decimal billions_per_second(double amount, double seconds) {
  return seconds > 0 ? Decimal(amount / seconds / 1e9) : std::nullopt;
}

}  // namespace gpuward
