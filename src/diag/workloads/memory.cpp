#include <fmt/core.h>

#include <algorithm>

#include "diag/workloads/mismatches.h"
#include "diag/workloads/workloads.h"

namespace gpuward {
namespace {

using kernels::U64;

// In pieces, since free memory need not be in one. The little that is left is for the driver's own needs.
std::vector<Buffer> take_free_memory(Bench& bench) {
  constexpr std::size_t kLargestPiece = 8192 * kMebibyte;
  const std::size_t free = bench.device().free_bytes();
  const std::size_t wanted = in_whole_spans(free - std::min(free / 64, 256 * kMebibyte));
  std::vector<Buffer> pieces;
  std::size_t taken = 0;
  for (std::size_t size = kLargestPiece; taken < wanted && size > wanted / 1024 && bench.works();) {
    const std::size_t bytes = std::min(size, wanted - taken);
    if (const cuda::Address address = bench.device().allocate_if_possible(bytes)) {
      pieces.push_back({address, bytes, taken});
      taken += bytes;
    } else {
      size = in_whole_spans(bytes / 2);
    }
  }
  return pieces;
}

// All of memory is written before any is read, so that two addresses that reach one cell show. Every bit is then read
// as both 0 and 1, going up and going down.
std::optional<Mismatches> move_inversions(Bench& bench, const std::vector<Buffer>& memory, const Pattern& pattern) {
  for (const Buffer& piece : memory) bench.write(piece, pattern);
  for (const Buffer& piece : memory) bench.replace(piece, pattern, inverted(pattern), false);
  for (auto piece = memory.rbegin(); piece != memory.rend(); ++piece)
    bench.replace(*piece, inverted(pattern), pattern, true);
  return bench.take_mismatches();
}

// Solid, then checkerboards, then a one walking through each byte.
U64 inversion_word(U64 round) {
  constexpr std::array<U64, 4> kBytes{0x00, 0x55, 0x33, 0x0f};
  const U64 step = round % (kBytes.size() + 8);
  return (step < kBytes.size() ? kBytes.at(step) : 1ULL << (step - kBytes.size())) * 0x0101010101010101;
}

// In the address pattern, a word that holds a distant word's value shares its cell.
Text describe_alias(const Mismatches& found, std::size_t tested_bytes) {
  const Mismatches::Word& word = found.first[0];
  const auto is_offset = [&](U64 value) {
    return value < tested_bytes && value % sizeof(U64) == 0 && value != word.offset;
  };
  if (found.count < 2 || !(is_offset(word.actual) || is_offset(~word.actual))) return std::nullopt;
  return fmt::format("offset {:#x} holds what was written to offset {:#x}: the two may be aliased", word.offset,
                     is_offset(word.actual) ? word.actual : ~word.actual);
}

}  // namespace

void test_context(Bench& bench, Deadline /*deadline*/, TestResult& result) {
  // Enough blocks to reach every multiprocessor several times.
  const Buffer buffer = bench.allocate(bench.affordable(16 * kMebibyte, 1.0 / 16));
  const Pattern pattern = random_pattern(unix_time_now());
  bench.write(buffer, pattern);
  std::vector<U64> words(buffer.bytes / sizeof(U64));
  bench.device().read(words.data(), buffer.address, buffer.bytes);
  result.bytes = buffer.bytes;
  const auto found = check_on_host(words, buffer, pattern);
  if (!found) return;
  report_wrong_data(result, *found, "in a kernel's output");
  // A word that is right when it is fetched again was spoilt on its way to the host.
  U64 again = 0;
  bench.device().read(&again, found->first[0].address, sizeof again);
  result.on_host_link = again == found->first[0].expected;
  if (!result.on_host_link) result.end = TestEnd::wrong_arithmetic;
}

void test_memory(Bench& bench, Deadline deadline, TestResult& result) {
  const std::vector<Buffer> memory = take_free_memory(bench);
  if (memory.empty()) {
    result.end = TestEnd::not_run;
    result.detail = "no memory could be allocated";
    return;
  }
  const std::size_t bytes = memory.back().offset + memory.back().bytes;
  result.bytes = bytes;
  for (U64 round = 0; bench.works() && (round == 0 || time_left(deadline) > Seconds(0)); ++round) {
    const std::array<std::pair<std::string_view, Pattern>, 3> patterns{
        {{"address", Pattern{}},
         {"moving inversions", constant_pattern(inversion_word(round))},
         {"random", random_pattern(unix_time_now() + (round << 32))}}};
    for (const auto& [name, pattern] : patterns) {
      const auto found = move_inversions(bench, memory, pattern);
      if (!found) continue;
      report_wrong_data(result, *found, fmt::format("in the {} pattern", name));
      if (const Text alias = name == "address" ? describe_alias(*found, bytes) : Text())
        result.evidence.insert(result.evidence.begin(), *alias);
      return;
    }
  }
}

void test_memory_bandwidth(Bench& bench, Deadline deadline, TestResult& result) {
  cuda::Device& device = bench.device();
  // Far larger than any cache. The pattern is the cheapest to check of those that cannot be compressed.
  const Buffer buffer = bench.allocate(bench.affordable(8192 * kMebibyte, 0.5));
  const Pattern pattern{.flip = 0x5555555555555555};
  bench.write(buffer, pattern);
  device.await();
  result.bytes = buffer.bytes;
  result.speed = run_batches(deadline, [&](unsigned repeats) -> Decimal {
    const double seconds = device.time([&] {
      for (unsigned i = 0; i < repeats; ++i) bench.check(buffer, pattern);
    });
    const auto found = bench.take_mismatches();
    if (found) report_wrong_data(result, *found, "at full bandwidth");
    return found ? std::nullopt : billions_per_second(static_cast<double>(buffer.bytes) * repeats, seconds);
  });

  // Two transfers to a cycle. What share of the bus a MIG device has is not documented.
  const double bus_bytes = device.attribute(cuda::Attribute::memory_bus_bits) / 8.0;
  const double ceiling = 2 * bus_bytes * device.attribute(cuda::Attribute::memory_clock_khz) / 1e6;
  if (ceiling > 0 && !bench.identity().mig) result.ceiling = ceiling;
}

}  // namespace gpuward
