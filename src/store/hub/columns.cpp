#include "store/hub/columns.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"

namespace gpuward::fleet {

std::string as_key(std::string_view text) {
  constexpr std::size_t kLongest = 256;
  constexpr std::size_t kKept = 232;
  if (text.size() <= kLongest) return std::string(text);
  return fmt::format("{}...{:016x}", text.substr(0, kKept), stable_hash(text));
}

Number as_whole(Decimal value, double factor) {
  constexpr double kLargest = 1e17;
  if (!value) return std::nullopt;
  return std::isnan(*value) ? 0 : std::llround(std::clamp(*value * factor, -kLargest, kLargest));
}

std::string placeholders(std::size_t first, std::size_t count) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list += fmt::format("{}?{}", i == 0 ? "" : ", ", first + i);
  return list;
}

void Conditions::add(std::string_view condition, const std::string& placeholder) {
  sql +=
      fmt::format(" AND ({})", placeholder.empty() ? std::string(condition) : replace_all(condition, "?", placeholder));
}

std::string Conditions::bind(Database::Value value) {
  values.push_back(std::move(value));
  return fmt::format("?{}", values.size());
}

}  // namespace gpuward::fleet
