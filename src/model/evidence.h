#pragma once

#include <string>
#include <string_view>

namespace gpuward {

// Where something was seen ("dmesg.log:41", "NVML") and what was there. Both may hold any bytes; views escape them.
struct Evidence {
  std::string source;
  std::string text;

  bool operator==(const Evidence&) const = default;
};

// Evidence for a line of input, cut to a length that suits a report.
Evidence quote_line(std::string_view file, std::size_t line_number, std::string_view line);

// Something that could not be looked at.
struct Unchecked {
  std::string what;
  std::string why;

  bool operator==(const Unchecked&) const = default;
};

}  // namespace gpuward
