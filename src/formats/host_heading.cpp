#include "formats/host_heading.h"

#include <utility>

#include "base/text.h"
#include "formats/host_list.h"

namespace gpuward {
namespace {

// clush's and dshbak's. Any other length is some script's own title.
bool is_rule(std::string_view text) {
  return text == "---------------" || text == "----------------";
}

bool is_prompt(std::string_view text) {
  const std::string_view start = text.substr(0, 80);
  return text.starts_with("$ ") || (contains(take_word(text), "@") && (contains(start, "$ ") || contains(start, "# ")));
}

}  // namespace

HostHeading::Change HostHeading::read(const PrefixedLine& line) {
  std::string_view text = trim(line.text);
  if (is_rule(text)) {
    const bool is_same = line.origin == origin_;
    if (!is_same && !hosts_.empty()) return Change::rule;
    origin_ = line.origin;
    if (!is_same || seen_ != Seen::name) {
      seen_ = Seen::rule;
      return Change::rule;
    }
    seen_ = Seen::nothing;
    hosts_ = candidate_;
    return Change::hosts;
  }
  if (line.origin != origin_) return Change::none;
  if (!hosts_.empty() && is_prompt(text)) {
    hosts_.clear();
    return Change::hosts;
  }
  if (std::exchange(seen_, Seen::nothing) == Seen::rule) {
    candidate_ = take_word(text);
    // clush adds their number.
    if (is_host_list(candidate_) && (text.empty() || text.starts_with(" ("))) seen_ = Seen::name;
  }
  return Change::none;
}

std::string_view HostHeading::hosts_of(const PrefixedLine& line) const {
  return line.origin.starts_with(origin_) && !line.is_from_host ? std::string_view(hosts_) : std::string_view();
}

}  // namespace gpuward
