#include "formats/timestamps.h"

#include <algorithm>

#include "base/text.h"
#include "base/time.h"

namespace gpuward {
namespace {

using Clock = BootLog::WallClock;

Number take_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count) return std::nullopt;
  std::int64_t value = 0;
  for (const char c : text.substr(0, count)) {
    if (!is_digit(c)) return std::nullopt;
    value = value * 10 + (c - '0');
  }
  text.remove_prefix(count);
  return value;
}

Decimal take_time_of_day(std::string_view& text) {
  const Number hour = take_digits(text, 2);
  const Number minute = hour && take(text, ":") ? take_digits(text, 2) : std::nullopt;
  const Number second = take(text, ":") ? take_digits(text, 2) : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 60) return std::nullopt;
  auto seconds = static_cast<double>(*hour * 3600 + *minute * 60 + *second);
  if (text.size() > 1 && (text[0] == '.' || text[0] == ',') && is_digit(text[1])) {
    double place = 1;
    for (text.remove_prefix(1); !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
      seconds += (text[0] - '0') * (place /= 10);
    }
  }
  return seconds;
}

Number take_utc_offset(std::string_view& text) {
  if (take(text, "Z") || take(text, " UTC")) return 0;
  std::string_view rest = text;
  const bool west = take(rest, "-");
  if (!west && !take(rest, "+")) return std::nullopt;
  const Number hours = take_digits(rest, 2);
  if (!hours) return std::nullopt;
  take(rest, ":");
  const std::int64_t offset = *hours * 3600 + take_digits(rest, 2).value_or(0) * 60;
  text = rest;
  return west ? -offset : offset;
}

// The position, from 1, of the three-letter name at the front of `text` among `names`.
Number take_name(std::string_view& text, std::string_view names) {
  if (text.size() < 3 || !is_letter(text[0])) return std::nullopt;
  const char first = static_cast<char>(text[0] & ~0x20);
  for (std::size_t at = 0; at < names.size(); at += 3) {
    if (names[at] == first && names[at + 1] == text[1] && names[at + 2] == text[2]) {
      text.remove_prefix(3);
      return at / 3 + 1;
    }
  }
  return std::nullopt;
}

void take_weekday(std::string_view& text) {
  if (take_name(text, "MonTueWedThuFriSatSun")) take_spaces(text);
}

Number take_month(std::string_view& text) {
  if (const Number month = take_name(text, "JanFebMarAprMayJunJulAugSepOctNovDec")) return month;
  take_spaces(text);
  const Number month = take_unsigned(text);
  return take(text, "月") || take(text, "월") ? month : std::nullopt;
}

Number take_year(std::string_view& text) {
  std::string_view rest = text;
  const Number year = take(rest, " ") ? take_digits(rest, 4) : std::nullopt;
  if (!year || *year < 1970 || *year > 2200 || (!rest.empty() && rest[0] != ' ' && rest[0] != ']')) return std::nullopt;
  text = rest;
  return year;
}

}  // namespace

std::optional<WallStamp> take_numeric_stamp(std::string_view& text) {
  std::string_view rest = text;
  take_weekday(rest);
  const auto next_part = [&rest] { return take(rest, "-") || take(rest, "/") ? take_digits(rest, 2) : std::nullopt; };
  const Number year = take_digits(rest, 4);
  const Number month = year ? next_part() : std::nullopt;
  const Number day = month ? next_part() : std::nullopt;
  if (!year || !month || !day || !(take(rest, "T") || take(rest, " "))) return std::nullopt;
  const Number midnight = start_of_day(*year, *month, *day);
  const Decimal time = take_time_of_day(rest);
  if (!midnight || !time) return std::nullopt;
  const Number offset = take_utc_offset(rest);
  text = rest;
  return WallStamp{static_cast<double>(*midnight - offset.value_or(0)) + *time, offset ? Clock::utc : Clock::local,
                   offset};
}

std::optional<WallStamp> take_named_month_stamp(std::string_view& text) {
  std::string_view rest = text;
  take_weekday(rest);
  const Number month = take_month(rest);
  if (!month) return std::nullopt;
  take_spaces(rest);
  const Number day = take_unsigned(rest);
  Number year = take_year(rest);
  const Decimal time = take(rest, " ") ? take_time_of_day(rest) : std::nullopt;
  if (!day || !time) return std::nullopt;
  if (!year) year = take_year(rest);
  const Number midnight = start_of_day(year.value_or(kPlaceholderYear), *month, *day);
  if (!midnight) return std::nullopt;
  text = rest;
  return WallStamp{static_cast<double>(*midnight) + *time, year ? Clock::local : Clock::local_without_year};
}

Decimal parse_local_time(std::string_view text) {
  text = trim(text);
  auto stamp = take_numeric_stamp(text);
  if (!stamp) stamp = take_named_month_stamp(text);
  if (!stamp || stamp->clock != Clock::local || !text.empty()) return std::nullopt;
  return stamp->seconds;
}

}  // namespace gpuward
