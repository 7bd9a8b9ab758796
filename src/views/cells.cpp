#include "views/cells.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "views/json_parts.h"
#include "views/plain_text.h"

namespace gpuward {
namespace {

void append_number(auto number, std::string& out) {
  std::array<char, 330> digits;  // NOLINT(*-member-init): room for the largest double in full
  if constexpr (std::is_floating_point_v<decltype(number)>) {
    const double rounded = std::abs(number) < 1e9 ? std::round(number * 1e6) / 1e6 : std::round(number);
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), rounded, std::chars_format::fixed).ptr);
  } else {
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
}

void append_csv_text(const std::string& text, std::string& out) {
  std::string safe = is_plain(text) ? text : printable(text);
  if (const std::string_view start = trim(safe); !start.empty() && contains("=+-@", start.substr(0, 1)))
    safe.insert(0, 1, '\'');
  // A semicolon is the separator in many locales.
  out += safe.find_first_of(",;\"") == std::string::npos ? safe : '"' + replace_all(safe, "\"", "\"\"") + '"';
}

void append_json_text(const std::string& text, std::string& out) {
  is_plain(text) ? out.append("\"").append(text).append("\"") : out.append(trim(json_parts::dump(text)));
}

void append_value(const Cell::Value& value, bool as_json, std::string& out) {
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          out += as_json ? "null" : "";
        } else if constexpr (std::is_same_v<T, bool>) {
          out += held ? "true" : "false";
        } else if constexpr (std::is_arithmetic_v<T>) {
          append_number(held, out);
        } else if constexpr (std::is_same_v<T, std::string>) {
          as_json ? append_json_text(held, out) : append_csv_text(held, out);
        } else if (as_json) {
          out += '[';
          for (const std::string& item : held) append_json_text(item, out.append(&item == held.data() ? "" : ", "));
          out += ']';
        } else {
          append_csv_text(join(held, " "), out);
        }
      },
      value);
}

}  // namespace

void append_csv_heading(const Cells& cells, std::string& out) {
  for (const Cell& cell : cells) out.append(cell.name).push_back(&cell == &cells.back() ? '\n' : ',');
}

void append_csv_row(const Cells& cells, std::string& out) {
  for (const Cell& cell : cells) {
    append_value(cell.value, false, out);
    out += &cell == &cells.back() ? '\n' : ',';
  }
}

void append_json_object(const Cells& cells, std::string& out) {
  for (const Cell& cell : cells) {
    out.append(&cell == cells.data() ? "{\"" : ", \"").append(cell.name).append("\": ");
    append_value(cell.value, true, out);
  }
  out += '}';
}

}  // namespace gpuward
