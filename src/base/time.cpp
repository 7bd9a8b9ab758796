#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/text.h"

namespace gpuward {
namespace {

namespace chrono = std::chrono;
constexpr double kDay = 86400;

}  // namespace

Deadline deadline_in(Seconds span) {
  return chrono::steady_clock::now() + chrono::duration_cast<Deadline::duration>(span);
}

Seconds time_left(Deadline deadline) {
  return std::max(Seconds(deadline - chrono::steady_clock::now()), Seconds(0));
}

std::optional<std::int64_t> start_of_day(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year < 1900 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const auto date = chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return chrono::sys_seconds(chrono::sys_days(date)).time_since_epoch().count();
}

double add_years(double seconds_since_1970, int years) {
  const double days = std::floor(seconds_since_1970 / kDay);
  const chrono::year_month_day date{chrono::sys_days(chrono::days(static_cast<std::int64_t>(days)))};
  const chrono::sys_days moved{date + chrono::years(years)};
  return seconds_since_1970 + (static_cast<double>(moved.time_since_epoch().count()) - days) * kDay;
}

std::int64_t unix_time_now() {
  return chrono::system_clock::to_time_t(chrono::system_clock::now());
}

double precise_time_now() {
  return Seconds(chrono::system_clock::now().time_since_epoch()).count();
}

double steady_seconds() {
  return Seconds(chrono::steady_clock::now().time_since_epoch()).count();
}

std::string format_utc(std::int64_t seconds_since_1970, const char* format) {
  const std::time_t time = seconds_since_1970;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 64> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

std::optional<Seconds> parse_duration(std::string_view text) {
  struct Unit {
    std::string_view suffix;
    double seconds;
  };
  constexpr auto kUnits =
      std::to_array<Unit>({{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", kDay}});
  constexpr double kLongest = 3650 * kDay;

  text = trim(text);
  const auto number = take_decimal(text);
  const auto* unit = std::ranges::find(kUnits, trim(text), &Unit::suffix);
  if (!number || *number < 0 || unit == kUnits.end() || *number * unit->seconds > kLongest) return std::nullopt;
  return Seconds(*number * unit->seconds);
}

std::string format_duration(Seconds span) {
  const double seconds = span.count();
  if (seconds < 99.5) return fmt::format("{:.2g} s", seconds);
  if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 2 * kDay) return fmt::format("{:.2g} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / kDay);
}

}  // namespace gpuward
