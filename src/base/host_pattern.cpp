#include "base/host_pattern.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace gpuward {
namespace {

std::vector<std::string_view> alternatives(std::string_view pattern) {
  std::vector<std::string_view> all;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t i = 0; i <= pattern.size(); ++i) {
    if (i == pattern.size() || (pattern[i] == ',' && !in_brackets)) {
      all.push_back(trim(pattern.substr(start, i - start)));
      start = i + 1;
    } else if (pattern[i] == '[' || pattern[i] == ']') {
      in_brackets = pattern[i] == '[';
    }
  }
  return all;
}

struct Range {
  std::int64_t low;
  std::int64_t high;
  std::size_t width;  // "01" is not "1"
};

std::optional<Range> parse_range(std::string_view text) {
  const std::size_t width = std::min(text.find('-'), text.size());
  const auto low = take_unsigned(text);
  const auto high = take(text, "-") ? take_unsigned(text) : low;
  if (!low || !high || *high < *low || !text.empty()) return std::nullopt;
  return Range{*low, *high, width};
}

bool in_ranges(std::string_view ranges, std::string_view digits) {
  const auto number = parse_integer(digits);
  return std::ranges::any_of(split(ranges, ','), [&](std::string_view text) {
    const auto range = parse_range(text);
    return range && number >= range->low && number <= range->high &&
           fmt::format("{:0{}}", *number, range->width) == digits;
  });
}

// Tracks every length of `host` that the pattern so far can match, so that no pattern takes exponential time.
bool matches_whole(std::string_view pattern, std::string_view host) {
  std::vector<bool> reached(host.size() + 1);
  reached[0] = true;
  while (!pattern.empty()) {
    const std::string_view token =
        pattern.substr(0, pattern[0] == '[' ? std::min(pattern.find(']'), pattern.size() - 1) + 1 : 1);
    pattern.remove_prefix(token.size());
    std::vector<bool> next(reached.size());
    for (std::size_t at = 0; at <= host.size(); ++at) {
      if (token == "*") {
        next[at] = reached[at] || (at > 0 && next[at - 1]);
      } else if (reached[at] && token.size() > 1) {
        for (std::size_t end = at + 1; end <= host.size() && is_digit(host[end - 1]); ++end) {
          if (in_ranges(token.substr(1, token.size() - 2), host.substr(at, end - at))) next[end] = true;
        }
      } else if (reached[at] && at < host.size() && (token == "?" || token[0] == host[at])) {
        next[at + 1] = true;
      }
    }
    reached = std::move(next);
  }
  return reached.back();
}

}  // namespace

Result<void> check_host_pattern(std::string_view pattern) {
  for (std::string_view rest : alternatives(pattern)) {
    if (rest.empty()) return fail("a host pattern cannot be empty");
    for (auto open = rest.find_first_of("[]"); open != std::string_view::npos; open = rest.find_first_of("[]")) {
      const std::size_t close = rest.find(']', open);
      if (rest[open] == ']' || close == std::string_view::npos) return fail("its brackets do not pair up");
      for (const std::string_view range : split(rest.substr(open + 1, close - open - 1), ',')) {
        if (!parse_range(range)) return fail("'{}' is not a number or a range such as 01-16", range);
      }
      rest.remove_prefix(close + 1);
    }
  }
  return {};
}

bool host_matches(std::string_view pattern, std::string_view host) {
  const std::string lower_pattern = to_lower(pattern);
  const std::string name = to_lower(host);
  return std::ranges::any_of(alternatives(lower_pattern), [&](std::string_view one) {
    return matches_whole(one, name) || matches_whole(one, std::string_view(name).substr(0, name.find('.')));
  });
}

}  // namespace gpuward
