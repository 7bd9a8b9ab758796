#include "kubernetes/dump/json_parser.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "base/text.h"

// Two thirds of what kubectl prints is indentation and most of the rest is strings, so both are passed over eight bytes
// at a time.

namespace gpuward::k8s {
namespace {

static_assert(std::endian::native == std::endian::little);

using Type = Entry::Type;
constexpr std::uint64_t kOnes = 0x0101010101010101;

std::uint64_t word_at(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Marks the first byte that is less than `limit`, and perhaps some after it.
constexpr std::uint64_t bytes_below(std::uint64_t word, std::uint64_t limit) {
  return (word - kOnes * limit) & ~word & kOnes * 0x80;
}

const char* after_spaces(const char* at) {
  while (word_at(at) == kOnes * ' ') at += 8;
  return at + std::countr_zero(word_at(at) ^ kOnes * ' ') / 8;
}

// The next quote, backslash or control code.
const char* after_plain_text(const char* at) {
  for (;; at += 8) {
    const std::uint64_t word = word_at(at);
    const std::uint64_t stops =
        bytes_below(word ^ kOnes * '"', 1) | bytes_below(word ^ kOnes * '\\', 1) | bytes_below(word, ' ');
    if (stops != 0) return at + std::countr_zero(stops) / 8;
  }
}

// Of "\uXXXX".
std::optional<char32_t> code_unit_at(const char* at) {
  std::uint16_t unit = 0;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, unit, 16).ptr != at + 6) return std::nullopt;
  return unit;
}

void append_utf8(std::string& text, char32_t point) {
  const int trailing = (point >= 0x80 ? 1 : 0) + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  text += static_cast<char>((trailing == 0 ? 0 : 0xff80U >> trailing) | point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

bool is_number(std::string_view text) {
  double number = 0;
  return !text.empty() && is_digit(text.back()) &&
         std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
}

}  // namespace

bool JsonParser::refuse(std::string_view problem) {
  problem_ = problem;
  return false;
}

inline char JsonParser::next() {
  while (is_space(*at_)) {
    lines_ += *at_ == '\n' ? 1 : 0;
    at_ = after_spaces(at_ + 1);
  }
  return *at_;
}

bool JsonParser::take(char punctuation) {
  if (next() != punctuation) return false;
  ++at_;
  return true;
}

inline bool JsonParser::string(std::string_view& text) {
  const char* from = at_ + 1;
  at_ = after_plain_text(from);
  text = {from, at_};
  if (*at_ == '\\') {
    std::string& decoded = tree_.decoded.emplace_back(text);
    while (*at_ == '\\') {
      if (!escape(decoded)) return refuse("a string has an unknown escape");
      from = at_;
      at_ = after_plain_text(from);
      decoded.append(from, at_);
    }
    text = decoded;
  }
  if (*at_ != '"') return refuse("a string does not end on its line");
  ++at_;
  return true;
}

bool JsonParser::escape(std::string& decoded) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t index = kLetters.find(at_[1]); index != std::string_view::npos) {
    decoded += kMeanings[index];
    at_ += 2;
    return true;
  }
  auto point = code_unit_at(at_);
  if (!point) return false;
  at_ += 6;
  if (const auto trail = code_unit_at(at_); (*point & 0xfc00) == 0xd800 && trail && (*trail & 0xfc00) == 0xdc00) {
    point = 0x10000 + ((*point & 0x3ff) << 10 | (*trail & 0x3ff));
    at_ += 6;
  }
  append_utf8(decoded, *point);
  return true;
}

inline bool JsonParser::key(std::string_view& text) {
  if (next() != '"') return refuse("a key in quotes is expected");
  return string(text) && (take(':') || refuse("a colon is expected"));
}

bool JsonParser::literal(std::string_view key) {
  const char* from = at_;
  while (is_letter(*at_) || is_digit(*at_) || *at_ == '-' || *at_ == '+' || *at_ == '.') ++at_;
  const std::string_view text(from, at_);
  if (text != "true" && text != "false" && text != "null" && !is_number(text)) return refuse("a value is expected");
  tree_.add_unquoted(key, text);
  return true;
}

bool JsonParser::container(std::string_view its_key, int depth) {
  static_assert(kDeepestNesting == 100 && kMostValues == 2'000'000);
  if (depth >= kDeepestNesting) return refuse("it is nested more than 100 deep");
  const bool is_map = *at_++ == '{';
  const char closer = is_map ? '}' : ']';
  const std::size_t opened = tree_.open(its_key, is_map ? Type::map : Type::list);
  if (take(closer)) return true;
  do {
    std::string_view name;
    if ((is_map && !key(name)) || !value(name, depth + 1)) return false;
  } while (take(','));
  tree_.close(opened);
  return take(closer) || refuse("a comma or a closing bracket is expected");
}

bool JsonParser::value(std::string_view key, int depth) {
  if (tree_.entries.size() >= kMostValues) return refuse("an object has more than 2,000,000 values");
  const char first = next();
  if (first == '{' || first == '[') return container(key, depth);
  if (first != '"') return literal(key);
  std::string_view text;
  if (!string(text)) return false;
  tree_.add(key, Type::string, text);
  return true;
}

JsonParser::Stop JsonParser::document_members() {
  const std::size_t opened = tree_.open({}, Type::map);
  if (take('}')) return Stop::at_end;
  do {
    std::string_view name;
    if (!key(name)) return Stop::failed;
    if (name == "items" && take('[')) return Stop::in_items;
    if (!value(name, 1)) return Stop::failed;
    tree_.close(opened);
  } while (take(','));
  return take('}') || refuse("a comma or a closing bracket is expected") ? Stop::at_end : Stop::failed;
}

}  // namespace gpuward::k8s
