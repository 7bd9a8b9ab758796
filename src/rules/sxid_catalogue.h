#pragma once

#include <array>
#include <string_view>

namespace gpuward {

struct SxidEntry {
  enum class Kind { corrected, thermal, non_fatal, fatal, always_fatal };

  int code;
  Kind kind;
  std::string_view name;
};
constexpr auto names_of(SxidEntry::Kind /*unused*/) {
  return std::to_array<std::string_view>(
      {"corrected", "not fatal; check cooling", "not fatal", "fatal to the link", "fatal to the fabric"});
}

const SxidEntry* find_sxid(int code);

}  // namespace gpuward
