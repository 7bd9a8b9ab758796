#include "cli/moment.h"

#include "base/text.h"
#include "base/time.h"
#include "formats/timestamps.h"

namespace gpuward {

Result<Decimal> parse_moment(const std::string& text, std::string_view option) {
  if (text.empty()) return std::nullopt;
  if (const auto span = parse_integer(text) ? std::nullopt : parse_duration(text))
    return precise_time_now() - span->count();
  const std::string stamp = contains(text, ":") ? text : text + "T00:00";
  std::string_view rest = stamp;
  if (const auto moment = take_numeric_stamp(rest); moment && rest.empty()) return moment->seconds;
  return fail("{} must be a time ago such as 7d, or a date such as 2026-03-01 or 2026-03-01T12:00", option);
}

}  // namespace gpuward
