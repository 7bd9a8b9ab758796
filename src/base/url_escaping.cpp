#include "base/url_escaping.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward {

std::string url_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = is_letter(c) || is_digit(c) || contains("-._~", {&c, 1});
    escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

}  // namespace gpuward
