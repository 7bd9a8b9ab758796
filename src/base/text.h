#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuward {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);

// What follows the first `marker` in `text`.
std::optional<std::string_view> after(std::string_view text, std::string_view marker);

// The whole of `text`, less surrounding space, as a number.
std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);

// Each take_* removes what it recognises from the front of `text`, and leaves `text` alone when it fails.
inline bool take(std::string_view& text, std::string_view prefix) {
  // Unlike starts_with, this compares a length that the compiler knows, and so needs no call.
  if (text.size() < prefix.size() || std::memcmp(text.data(), prefix.data(), prefix.size()) != 0) return false;
  text.remove_prefix(prefix.size());
  return true;
}
inline void take_spaces(std::string_view& text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
}
std::string_view take_word(std::string_view& text);
std::string_view take_line(std::string_view& text);
std::optional<std::int64_t> take_unsigned(std::string_view& text, int base = 10);  // 10, or 16 with or without "0x"
std::optional<double> take_decimal(std::string_view& text);                        // "12", "-3.50"

// A dotted version such as "550.54.15" at the front of `text`.
std::optional<std::string> take_version(std::string_view& text);

// "1 GPU", "8 GPUs".
std::string counted(std::int64_t count, std::string_view noun);

// `text` with control codes, direction overrides and broken UTF-8 spelled out as \xNN, so that a terminal only shows
// it.
std::string printable(std::string_view text);

// The candidate that is the fewest edits away from `word`.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace gpuward
