#include "store/hub/sql.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::fleet {
namespace {

// PostgreSQL refuses NUL, and whatever is not in its database's encoding. So in both databases every byte outside ASCII
// is stored as this one and two hexadecimal digits, which keeps prefixes and order.
constexpr unsigned char kEscape = 0x7f;

bool needs_escape(char c) {
  return c == '\0' || static_cast<unsigned char>(c) >= kEscape;
}

void escape(std::string& text) {
  if (std::ranges::none_of(text, [](char c) { return needs_escape(c); })) return;
  std::string escaped;
  for (const char c : text) {
    if (needs_escape(c)) {
      escaped += fmt::format("{}{:02x}", static_cast<char>(kEscape), static_cast<unsigned char>(c));
    } else {
      escaped += c;
    }
  }
  text = std::move(escaped);
}

std::string unescaped(std::string_view stored) {
  std::string text;
  for (std::size_t at = stored.find(kEscape); at != std::string_view::npos; at = stored.find(kEscape)) {
    text += stored.substr(0, at);
    text += static_cast<char>(parse_integer(stored.substr(at + 1, 2), 16).value_or(kEscape));
    stored.remove_prefix(std::min(at + 3, stored.size()));
  }
  text += stored;
  return text;
}

}  // namespace

Text Sql::Row::text(int column) const {
  const auto bytes = stored(column);
  return bytes ? Text(unescaped(*bytes)) : std::nullopt;
}

void Sql::send(std::string_view sql, Values values, OnRow on_row) {
  for (Database::Value& value : values) {
    if (auto* text = std::get_if<Text>(&value); text != nullptr && *text) escape(**text);
  }
  submit(sql, values, std::move(on_row));
}

void Sql::query(std::string_view sql, Values values, OnRow on_row) {
  send(sql, std::move(values), std::move(on_row));
  wait();
}

Number Sql::number(std::string_view sql, Values values) {
  Number found;
  query(sql, std::move(values), [&](const Row& row) { found = row.number(0); });
  return found;
}

}  // namespace gpuward::fleet
