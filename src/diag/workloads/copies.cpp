// Copies over a link. Each round has fresh data, all of which is checked where it arrives.

#include "diag/workloads/mismatches.h"
#include "diag/workloads/workloads.h"

namespace gpuward {
namespace {

using kernels::U64;

constexpr std::size_t kLargestHostCopy = 128 * kMebibyte;
constexpr std::size_t kLargestPeerCopy = 512 * kMebibyte;

Decimal speed_unless_wrong(const std::optional<Mismatches>& found, Buffer buffer, double seconds, TestResult& result) {
  if (found) report_wrong_data(result, *found, "after the copy");
  return found ? std::nullopt : billions_per_second(static_cast<double>(buffer.bytes), seconds);
}

std::span<U64> allocate_twin_on_host(Bench& bench, Buffer buffer) {
  auto* words = static_cast<U64*>(bench.device().allocate_on_host(buffer.bytes));
  return {words, bench.works() ? buffer.bytes / sizeof(U64) : 0};
}

Decimal copy_to_peer(Bench& from, Buffer source, Bench& to, Buffer target, U64 round, TestResult& result) {
  const Pattern pattern = random_pattern(round);
  from.write(source, pattern);
  from.device().await();
  const double seconds = from.device().time([&] {
    from.device().call(cuda::kCopyToPeer, target.address, to.device().context(), source.address,
                       from.device().context(), source.bytes, from.device().stream());
  });
  to.check(target, pattern);
  return speed_unless_wrong(to.take_mismatches(), source, seconds, result);
}

}  // namespace

void test_host_to_device(Bench& bench, Deadline deadline, TestResult& result) {
  cuda::Device& device = bench.device();
  const Buffer buffer = bench.allocate(bench.affordable(kLargestHostCopy, 0.125));
  const std::span<U64> host = allocate_twin_on_host(bench, buffer);
  U64 round = 0;
  result.speed = run_batches(deadline, [&](unsigned /*repeats*/) {
    const Pattern pattern = random_pattern(++round);
    for (std::size_t i = 0; i < host.size(); ++i) host[i] = word_of(pattern, i * sizeof(U64));
    const double seconds = device.time(
        [&] { device.call(cuda::kCopyToDevice, buffer.address, host.data(), buffer.bytes, device.stream()); });
    bench.check(buffer, pattern);
    return speed_unless_wrong(bench.take_mismatches(), buffer, seconds, result);
  });
}

void test_device_to_host(Bench& bench, Deadline deadline, TestResult& result) {
  cuda::Device& device = bench.device();
  const Buffer buffer = bench.allocate(bench.affordable(kLargestHostCopy, 0.125));
  const std::span<U64> host = allocate_twin_on_host(bench, buffer);
  U64 round = 0;
  result.speed = run_batches(deadline, [&](unsigned /*repeats*/) {
    const Pattern pattern = random_pattern(++round);
    bench.write(buffer, pattern);
    device.await();
    const double seconds = device.time(
        [&] { device.call(cuda::kCopyToHost, host.data(), buffer.address, buffer.bytes, device.stream()); });
    return speed_unless_wrong(check_on_host(host, buffer, pattern), buffer, seconds, result);
  });
}

void test_peer_copies(std::span<Bench> benches, Deadline deadline, const ResultSink& report) {
  std::size_t bytes = kLargestPeerCopy;
  for (Bench& bench : benches) bytes = bench.affordable(bytes, 1.0 / 64);
  std::vector<Buffer> buffers;
  for (Bench& bench : benches) buffers.push_back(bench.allocate(bytes));

  U64 round = 0;
  std::size_t pairs_left = benches.size() * (benches.size() - 1);
  for (std::size_t i = 0; i < benches.size(); ++i) {
    for (std::size_t j = 0; j < benches.size(); ++j) {
      if (i == j) continue;
      Bench& from = benches[i];
      Bench& to = benches[j];
      const double started = steady_seconds();
      TestResult result{.device = from.identity(), .peer = to.identity(), .end = TestEnd::passed};
      result.setting = from.device().connect_to(to.device()) ? "direct" : "through the host";
      result.speed = run_batches(deadline_in(time_left(deadline) / pairs_left--), [&](unsigned /*repeats*/) {
        return copy_to_peer(from, buffers[i], to, buffers[j], ++round, result);
      });
      if (!from.works()) return;
      result.seconds = steady_seconds() - started;
      report(std::move(result));
    }
  }
}

}  // namespace gpuward
