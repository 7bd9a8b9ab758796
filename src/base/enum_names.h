#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace gpuward {

// An enum gets names from a function `names_of(Enum)` beside it, which returns them in the order of its values. These
// names appear in JSON, bundles and the configuration, so they never change.
template <class Enum>
concept NamedEnum = requires(Enum value) {
  names_of(value);
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  constexpr auto kNames = names_of(Enum{});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames.begin());
}

}  // namespace gpuward
