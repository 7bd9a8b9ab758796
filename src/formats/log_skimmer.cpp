#include "formats/log_skimmer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace gpuward {
namespace {

// Every line that a reader acts on, and every line that opens a document, holds one of these. Each is six bytes long,
// so it covers one of the four-byte words that start at every third byte, and those are all that need looking at.
constexpr std::size_t kStride = 3;
constexpr std::size_t kMarkerLength = 6;
constexpr auto kMarkers = std::to_array<std::string_view>({
    "NVRM: ", "Xid (P",  "Xid (0", ": AER:", ": DPC:", "PCIe B",  "ux ver",   "-- Boo",   "-- Reb", "abricm", "c mana",
    "] [tid", "AGE\":[", "NVSMI ", "IA-SMI", "smi_lo", "(UUID:",  " NVML:",   "ce han",   "No dev", "oROM i", "IA bug",
    "gpuwar", "# nThr",  "# nccl", "| Diag", "| Heal", "\"DCGM ", "\"body\"", "\"body\\", "| NVLI", "| Over", "| Fail",
    "iagnos", "st eng",  "e DCGM", "h watc", "d enti", "dcgmi:",  ": Test",   "------",
});

static_assert(std::ranges::all_of(kMarkers, [](std::string_view marker) { return marker.size() == kMarkerLength; }));

constexpr unsigned kTableBits = 11;

constexpr std::uint32_t word_at(std::string_view marker, std::size_t offset) {
  return std::bit_cast<std::uint32_t>(
      std::array{marker[offset], marker[offset + 1], marker[offset + 2], marker[offset + 3]});
}

// A perfect hash of the markers' words: one multiplication and one comparison test a word against them all.
struct WordSet {
  std::uint32_t multiplier = 0x9e3779b1;
  std::array<std::uint32_t, 1U << kTableBits> slots{};

  [[nodiscard]] constexpr std::uint32_t slot_of(std::uint32_t word) const {
    return word * multiplier >> (32 - kTableBits);
  }
  [[nodiscard]] bool holds(const char* bytes) const {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return slots[slot_of(word)] == word;
  }
  constexpr bool fill() {
    slots = {};
    for (const std::string_view marker : kMarkers) {
      for (std::size_t offset = 0; offset < kStride; ++offset) {
        const std::uint32_t word = word_at(marker, offset);
        std::uint32_t& slot = slots[slot_of(word)];
        if (slot != 0 && slot != word) return false;
        slot = word;
      }
    }
    return true;
  }
};

constexpr WordSet kWords = [] {
  WordSet words;
  while (!words.fill()) words.multiplier += 0x632be5a6;
  return words;
}();

// Words such as " ver" are common, so a hit counts only if a whole marker lies around it.
bool marker_covers(std::string_view text, std::size_t at) {
  const std::size_t from = at - std::min(at, kStride - 1);
  for (std::size_t start = from; start <= at && start + kMarkerLength <= text.size(); ++start) {
    const auto is_here = [&](std::string_view marker) {
      return std::memcmp(&text[start], marker.data(), kMarkerLength) == 0;
    };
    if (std::ranges::any_of(kMarkers, is_here)) return true;
  }
  return false;
}

}  // namespace

std::size_t find_marker(std::string_view text) {
  constexpr std::size_t kBatch = 8 * kStride;
  const char* bytes = text.data();
  std::size_t at = 0;
  while (at + 4 <= text.size()) {
    for (; at + kBatch + 1 <= text.size(); at += kBatch) {
      unsigned hits = 0;
#pragma GCC unroll 8
      for (std::size_t offset = 0; offset < kBatch; offset += kStride)
        hits |= kWords.holds(bytes + at + offset) ? 1U : 0U;
      if (hits != 0) break;
    }
    for (const std::size_t end = at + kBatch; at < end && at + 4 <= text.size(); at += kStride) {
      if (kWords.holds(bytes + at) && marker_covers(text, at)) return at;
    }
  }
  return std::string_view::npos;
}

std::size_t count_newlines(std::string_view text) {
  // A fixed length and a byte-wide count are what lets the compiler use vector instructions.
  constexpr std::size_t kBatch = 128;
  std::size_t total = 0;
  for (; text.size() >= kBatch; text.remove_prefix(kBatch)) {
    const char* bytes = text.data();
    std::uint8_t in_batch = 0;
    for (std::size_t i = 0; i < kBatch; ++i)
      in_batch = static_cast<std::uint8_t>(in_batch + (bytes[i] == '\n' ? 1 : 0));
    total += in_batch;
  }
  return total + std::ranges::count(text, '\n');
}

}  // namespace gpuward
