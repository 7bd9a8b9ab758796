#include "codec/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace gpuward::json_writer {
namespace {

void put_digits(std::string& out, auto number) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

void put_text(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.append("\"").append(text).append("\"");
  } else {
    out += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
}

void put_number(std::string& out, std::int64_t number) {
  put_digits(out, number);
}

void put_number(std::string& out, std::uint64_t number) {
  put_digits(out, number);
}

void put_number(std::string& out, float number) {
  put_digits(out, number);
}

void put_number(std::string& out, double number) {
  put_digits(out, number);
}

// As its mean and its seconds. A record has hundreds, and most of their digits are noise.
void put_total(std::string& out, const Total& total) {
  const auto rounded = [](double number) { return std::round(number * 1e6) / 1e6; };
  put_number(out += '[', rounded(total.sum / total.seconds));
  put_number(out += ',', rounded(total.seconds));
  out += ']';
}

}  // namespace gpuward::json_writer
