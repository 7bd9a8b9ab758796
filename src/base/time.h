#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuward {

using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::steady_clock::time_point;

Deadline deadline_in(Seconds span);
Seconds time_left(Deadline deadline);  // never negative

// Seconds since 1970 at which that day begins, in whatever zone the date was written.
std::optional<std::int64_t> start_of_day(std::int64_t year, std::int64_t month, std::int64_t day);

// The same date and time of day, `years` later.
double add_years(double seconds_since_1970, int years);

std::int64_t unix_time_now();
double precise_time_now();  // the same, with its fraction

// Seconds from some fixed point, on a clock that nobody can set.
double steady_seconds();

// strftime in UTC.
std::string format_utc(std::int64_t seconds_since_1970, const char* format);

// "250ms", "10s", "5m", "2h", "7d", or a bare number of seconds.
std::optional<Seconds> parse_duration(std::string_view text);

// "0.5 s", "12 min", "3.5 h", "9 days".
std::string format_duration(Seconds span);

}  // namespace gpuward
