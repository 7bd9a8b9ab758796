#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// Reads other programs' JSON, in which any field can be missing or of another type. Nothing here throws.

namespace gpuward::json_access {

using Json = nlohmann::json;

// Discarded if it is not JSON.
inline Json parse(std::string_view text) {
  return Json::parse(text, nullptr, false);
}

// The value under these keys, one inside the other; null for what is missing.
template <class Tree, class... Keys>
const Tree& at(const Tree& json, std::string_view key, const Keys&... inner) {
  static const Tree none;
  const auto found = json.find(key);
  if (found == json.end()) return none;
  if constexpr (sizeof...(inner) == 0) {
    return *found;
  } else {
    return at(*found, inner...);
  }
}

template <class Tree>
std::string text(const Tree& json) {
  return json.is_string() ? json.template get<std::string>() : "";
}

template <class Tree>
double number(const Tree& json) {
  constexpr double kLargest = 4e18;
  return json.is_number() ? std::clamp(json.template get<double>(), -kLargest, kLargest) : 0;
}

// Bytes that are not UTF-8 are replaced.
template <class Tree>
std::string dump(const Tree& json) {
  return json.dump(-1, ' ', false, Tree::error_handler_t::replace);
}

}  // namespace gpuward::json_access
