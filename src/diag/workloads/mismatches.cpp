#include "diag/workloads/mismatches.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace gpuward {

std::optional<Mismatches> check_on_host(std::span<const kernels::U64> words, Buffer buffer, const Pattern& pattern) {
  Mismatches found{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t at = i * sizeof(kernels::U64);
    const kernels::U64 expected = word_of(pattern, buffer.offset + at);
    if (words[i] == expected) continue;
    if (found.count < Mismatches::kKept)
      found.first[found.count] = {buffer.address + at, buffer.offset + at, expected, words[i]};
    found.differing_bits |= expected ^ words[i];
    ++found.count;
  }
  return found.count == 0 ? std::nullopt : std::optional(found);
}

std::string count_of(const Mismatches& found) {
  return found.count >= Mismatches::kMostCounted ? "over a million words"
                                                 : counted(static_cast<std::int64_t>(found.count), "word");
}

void report_wrong_data(TestResult& result, const Mismatches& found, std::string_view where) {
  constexpr std::size_t kShown = 4;
  std::vector<Mismatches::Word> words(found.first, found.first + std::min<std::size_t>(found.count, Mismatches::kKept));
  std::ranges::sort(words, {}, &Mismatches::Word::offset);
  words.resize(std::min(words.size(), kShown));

  const std::string bit = std::has_single_bit(found.differing_bits)
                              ? fmt::format(", in bit {}", std::countr_zero(found.differing_bits))
                              : "";
  result.end = TestEnd::wrong_data;
  result.detail = fmt::format("{} wrong {}{}, at address {:#x}", count_of(found), where, bit, words.front().address);
  for (const auto& [address, offset, expected, actual] : words) {
    result.evidence.push_back(fmt::format("address {:#x} (offset {:#x}): expected {:#018x}, read {:#018x}", address,
                                          offset, expected, actual));
  }
}

}  // namespace gpuward
