#include "slurm/why/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/lists.h"
#include "base/text.h"
#include "base/time.h"

namespace gpuward::why_job {
namespace {

constexpr std::size_t kMostAmounts = 64;

// `units` names the powers of 1,024 from the one that a bare number has.
Number parse_scaled(std::string_view text, std::string_view units) {
  const auto number = take_decimal(text);
  const std::size_t power = text.empty() ? 0 : units.find(to_lower(text));
  if (!number || *number < 0 || text.size() > 1 || power == std::string_view::npos) return std::nullopt;
  const double scaled = std::ldexp(*number, 10 * static_cast<int>(power));
  return scaled < static_cast<double>(kHuge) ? Number(std::llround(scaled)) : std::nullopt;
}

std::string without_parentheses(std::string_view text) {
  std::string kept;
  bool inside = false;
  for (const char c : text) {
    if (c == '(' || c == ')') inside = c == '(';
    if (!inside && c != ')') kept += c;
  }
  return kept;
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items = split(list, ',');
  std::erase(items, "");
  items.resize(std::min(items.size(), kMostAmounts));
  return items;
}

}  // namespace

std::int64_t times(std::int64_t a, std::int64_t b) {
  return b > 0 && a > kHuge / b ? kHuge : a * b;
}

Number parse_count(std::string_view text) {
  return parse_scaled(text, " kmgt");
}

Number parse_mib(std::string_view text) {
  return parse_scaled(text, "mgtp");
}

Number parse_minutes(std::string_view text) {
  const auto clock = after(text, "-");
  const Number days = clock ? parse_count(text.substr(0, text.find('-'))) : 0;
  const auto parts = split(clock.value_or(text), ':');
  if (!days || parts.size() > 3) return std::nullopt;
  std::int64_t seconds = times(*days, 86400);
  std::int64_t unit = clock || parts.size() == 3 ? 3600 : 60;
  for (const std::string_view part : parts) {
    const Number count = parse_count(part);
    if (!count) return std::nullopt;
    seconds += times(*count, unit);
    unit /= 60;
  }
  return (seconds + 59) / 60;
}

Number parse_time(std::string_view text) {
  constexpr std::int64_t kEarliest = 100'000'000;
  constexpr std::int64_t kSlurmsNoValue = 0xfffffffe;
  if (const Number seconds = parse_integer(text))
    return *seconds > kEarliest && *seconds < kSlurmsNoValue ? Number(wall_clock(*seconds)) : std::nullopt;
  if (text.size() != 19 || text[4] != '-' || text[13] != ':') return std::nullopt;
  const auto part = [&](std::size_t at, std::size_t length) {
    return parse_integer(text.substr(at, length)).value_or(0);
  };
  const Number day = start_of_day(part(0, 4), part(5, 2), part(8, 2));
  if (!day) return std::nullopt;
  return *day + part(11, 2) * 3600 + part(14, 2) * 60 + part(17, 2);
}

std::int64_t wall_clock(std::int64_t seconds_since_1970) {
  const std::time_t time = seconds_since_1970;
  std::tm parts{};
  localtime_r(&time, &parts);
  return seconds_since_1970 + parts.tm_gmtoff;
}

std::string time_text(Number time) {
  return time ? format_utc(*time, "%Y-%m-%dT%H:%M:%S") : "";
}

std::string minutes_text(std::int64_t minutes) {
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return minutes < 1440 ? clock : fmt::format("{}-{}", minutes / 1440, clock);
}

std::string mib_text(std::int64_t mib) {
  return mib > 0 && mib % 1024 == 0 ? fmt::format("{} GiB", mib / 1024) : fmt::format("{} MiB", mib);
}

Amounts parse_gres(std::string_view text) {
  Amounts amounts;
  const std::string plain = replace_all(without_parentheses(text), "=", ":");
  for (std::string_view item : items_of(plain)) {
    if (!take(item, "gres/")) take(item, "gres:");
    std::vector<std::string_view> parts = split(item, ':');
    std::erase(parts, "no_consume");
    if (parts.empty() || parts[0] == "cpu" || parts[0] == "N/A") continue;
    const Number count = parts.size() > 1 ? parse_count(parts.back()) : std::nullopt;
    if (count) parts.pop_back();
    amounts.push_back({std::string(parts[0]), std::string(parts.size() > 1 ? parts[1] : ""), count.value_or(1)});
  }
  return amounts;
}

Amounts parse_tres(std::string_view text) {
  Amounts amounts;
  for (const std::string_view item : items_of(text)) {
    const std::string_view name = item.substr(0, item.find('='));
    const std::string_view value = after(item, "=").value_or("");
    if (const Number count = name == "mem" ? parse_mib(value) : parse_count(value))
      amounts.push_back({.name = std::string(name), .count = *count});
  }
  return amounts;
}

Amounts parse_licences(std::string_view text) {
  Amounts amounts;
  const std::string plain = replace_all(replace_all(without_parentheses(text), "|", ","), ";", ",");
  for (const std::string_view item : items_of(plain)) {
    const std::size_t colon = item.find_first_of(":*=");
    const Number count = colon == std::string_view::npos ? std::nullopt : parse_count(item.substr(colon + 1));
    amounts.push_back({.name = std::string(item.substr(0, colon)), .count = count.value_or(1)});
  }
  return amounts;
}

std::int64_t count_of(const Amounts& amounts, std::string_view name, std::string_view type) {
  std::int64_t sum = 0;
  for (const Amount& amount : amounts) {
    if (amount.name == name && (type.empty() || amount.type == type)) sum += amount.count;
  }
  return std::min(sum, kHuge);
}

std::string amount_text(const Amount& amount) {
  const std::string type = amount.type.empty() ? "" : amount.type + ' ';
  if (amount.name == "gpu") return counted(amount.count, type + "GPU");
  return fmt::format("{} {}{}", amount.count, type, amount.name);
}

bool list_holds(std::string_view comma_list, std::string_view item) {
  return holds(split(comma_list, ','), item);
}

}  // namespace gpuward::why_job
