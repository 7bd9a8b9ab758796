#include "base/phrases.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("_-+.,:/@=", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", replace_all(text, "'", "'\\''"));
}

std::string some_of(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() <= most) return join(items, ", ");
  return fmt::format("{} and {} more", join(std::span(items).first(most), ", "), items.size() - most);
}

}  // namespace gpuward
