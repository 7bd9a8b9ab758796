#include "model/evidence.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward {

Evidence quote_line(std::string_view file, std::size_t line_number, std::string_view line) {
  constexpr std::size_t kLongest = 400;
  line = trim(line);
  return {fmt::format("{}:{}", file, line_number),
          fmt::format("{}{}", line.substr(0, kLongest), line.size() > kLongest ? "..." : "")};
}

}  // namespace gpuward
