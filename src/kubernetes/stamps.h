#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "formats/timestamps.h"

// The API's times, to and from seconds since 1970.

namespace gpuward::k8s {

inline std::optional<double> parse_stamp(std::string_view text) {
  const auto stamp = take_numeric_stamp(text);
  return stamp ? std::optional(stamp->seconds) : std::nullopt;
}

inline std::string write_stamp(double time) {
  return format_utc(static_cast<std::int64_t>(time), "%Y-%m-%dT%H:%M:%SZ");
}

}  // namespace gpuward::k8s
