#pragma once

#include <optional>
#include <string_view>

#include "model/boot_log.h"

// The ways in which logs and nvidia-smi write the time. Each take_* leaves `text` alone when it fails.

namespace gpuward {

// A stamp without a year is placed in this one, which has a 29 February.
constexpr int kPlaceholderYear = 2000;

struct WallStamp {
  double seconds = 0;  // since 1970: in UTC if the stamp has an offset, otherwise as written
  BootLog::WallClock clock = BootLog::WallClock::local;
  Number utc_offset;
};

// "2025-01-17T15:36:15,345059+00:00", "2025-01-17 15:36:15", "2026/07/14 08:12:53.353".
std::optional<WallStamp> take_numeric_stamp(std::string_view& text);

// "Feb 23 16:24:18", "Sun Feb 23 16:24:18 2025", "Feb 25 2025 13:59:45", "Feb23 16:24", "11月 15 10:59:09".
std::optional<WallStamp> take_named_month_stamp(std::string_view& text);

// Either kind, as nvidia-smi dates its output.
Decimal parse_local_time(std::string_view text);

}  // namespace gpuward
