#include "formats/host_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

using Names = std::vector<std::string>;

// "01-03,7"
Names expand_ranges(std::string_view ranges) {
  constexpr std::size_t kMostDigits = 9;
  Names numbers;
  for (std::string_view range : split(ranges, ',')) {
    const std::size_t width = std::min(range.find('-'), range.size());
    const auto first = take_unsigned(range);
    const auto last = take(range, "-") ? take_unsigned(range) : first;
    if (!first || !last || *last < *first || !range.empty() || width > kMostDigits) return {};
    for (std::int64_t number = *first; number <= *last; ++number) {
      if (numbers.size() == kMostListedHosts) return {};
      numbers.push_back(fmt::format("{:0{}}", number, width));
    }
  }
  return numbers;
}

// Up to the next comma outside brackets.
Names take_names(std::string_view& list) {
  constexpr std::size_t kLongestName = 253;
  Names names{""};
  while (!list.empty() && !take(list, ",")) {
    const bool is_range = take(list, "[");
    const std::string_view piece = list.substr(0, list.find_first_of(is_range ? "]" : "[,"));
    list.remove_prefix(piece.size());
    if (is_range && !take(list, "]")) return {};
    const Names endings = is_range ? expand_ranges(piece) : Names{std::string(piece)};
    if (names.size() * endings.size() > kMostListedHosts) return {};
    Names longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) {
        if (name.size() + ending.size() > kLongestName) return {};
        longer.push_back(name + ending);
      }
    }
    names = std::move(longer);
  }
  return names;
}

}  // namespace

bool is_host_list(std::string_view text) {
  const auto is_alphanumeric = [](char c) { return is_letter(c) || is_digit(c); };
  const auto is_allowed = [&](char c) {
    return is_alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '[' || c == ']' || c == ',';
  };
  return !text.empty() && is_alphanumeric(text.front()) && std::ranges::all_of(text, is_allowed);
}

Names expand_host_list(std::string_view list) {
  Names all;
  while (!list.empty()) {
    Names names = take_names(list);
    if (names.empty() || names.front().empty() || all.size() + names.size() > kMostListedHosts) return {};
    append(all, std::move(names));
  }
  return all;
}

}  // namespace gpuward
