#pragma once

#include <algorithm>
#include <string_view>

namespace gpuward {

// Whether it can go between double quotes as it is, which spares most texts their escaping.
inline bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c < '\x7f' && c != '"' && c != '\\'; });
}

}  // namespace gpuward
