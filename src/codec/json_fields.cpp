#include "codec/json_fields.h"

#include "base/text.h"

namespace gpuward::json_fields {

// Objects keep their keys in a list, so their number is limited too.
Result<Json> parse_within_limits(std::string_view text, std::string_view what) {
  constexpr std::size_t kMostKeys = 1024;
  std::array<std::size_t, kDeepest + 2> keys{};
  const auto guard = [&](int depth, Json::parse_event_t event, const Json& /*unused*/) {
    if (depth > kDeepest) throw std::length_error(fmt::format("nested more than {} deep", kDeepest));
    if (event == Json::parse_event_t::object_start) keys.at(depth + 1) = 0;
    if (event == Json::parse_event_t::key && ++keys.at(depth) > kMostKeys) {
      throw std::length_error(fmt::format("more than {} keys in one object", kMostKeys));
    }
    return true;
  };
  try {
    return Json::parse(text, guard);
  } catch (const std::exception& error) {
    const std::string_view why = after(error.what(), "] ").value_or(error.what());
    return fail("{} is cut off or damaged: {}", what, why.substr(0, why.find("; last read")));
  }
}

}  // namespace gpuward::json_fields
