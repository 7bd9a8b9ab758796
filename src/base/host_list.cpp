#include "base/host_list.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostDigits = 18;
constexpr std::size_t kLongestName = 255;

bool is_number(std::string_view text) {
  return !text.empty() && text.size() <= kMostDigits && std::ranges::all_of(text, is_digit);
}

// What stands between one pair of brackets. A range keeps the width of its first number.
Result<std::vector<std::string>> expand_ranges(std::string_view ranges, std::size_t most) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view first = range.substr(0, range.find('-'));
    const std::string_view last = after(range, "-").value_or(first);
    if (!is_number(first) || !is_number(last)) return fail("'{}' is neither a number nor a range", range);
    const std::int64_t from = parse_integer(first).value_or(0);
    const std::int64_t to = parse_integer(last).value_or(0);
    if (to < from) return fail("the range {} runs backwards", range);
    if (numbers.size() + static_cast<std::size_t>(to - from) >= most) return fail("it has more than {} names", most);
    for (std::int64_t number = from; number <= to; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
  }
  if (numbers.empty()) return fail("its brackets are empty");
  return numbers;
}

// Takes one item, up to a comma or space outside brackets.
Result<std::vector<std::string>> take_names(std::string_view& list, std::size_t most) {
  std::vector<std::string> names{""};
  while (true) {
    const std::string_view text = list.substr(0, list.find_first_of("[], \t\r\n"));
    list.remove_prefix(text.size());
    if (names.back().size() + text.size() > kLongestName)
      return fail("a name is longer than {} characters", kLongestName);
    for (std::string& name : names) name += text;
    if (list.starts_with(']')) return fail("a ']' has no '['");
    if (!take(list, "[")) return names;

    const std::size_t end = list.find(']');
    if (end == std::string_view::npos) return fail("a '[' has no ']'");
    const auto numbers = expand_ranges(list.substr(0, end), most);
    if (!numbers) return fail(numbers.error());
    list.remove_prefix(end + 1);
    if (names.size() * numbers->size() > most) return fail("it has more than {} names", most);
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : *numbers) longer.push_back(name + number);
    }
    names = std::move(longer);
  }
}

bool ranges_hold(std::string_view ranges, std::string_view digits) {
  const auto number = parse_integer(digits);
  return std::ranges::any_of(split(ranges, ','), [&](std::string_view range) {
    const std::string_view first = range.substr(0, range.find('-'));
    const std::string_view last = after(range, "-").value_or(first);
    const bool same_width = digits.size() == first.size() || (digits.size() > first.size() && digits.front() != '0');
    return same_width && is_number(first) && is_number(last) && number >= parse_integer(first) &&
           number <= parse_integer(last);
  });
}

bool item_names(std::string_view item, std::string_view host) {
  if (!contains(item, "[")) return item == host;
  if (!host.starts_with(item.substr(0, item.find('[')))) return false;
  // Brackets can touch, as in "n[1-12][1-12]", so every way to have come this far is kept.
  std::vector<std::string_view> rests{host};
  while (!rests.empty()) {
    const std::string_view text = item.substr(0, item.find('['));
    item.remove_prefix(text.size());
    std::erase_if(rests, [&](std::string_view rest) { return !rest.starts_with(text); });
    for (std::string_view& rest : rests) rest.remove_prefix(text.size());
    const std::size_t end = item.find(']');
    if (end == std::string_view::npos) return item.empty() && holds(rests, "");
    std::vector<std::string_view> shorter;
    for (const std::string_view rest : rests) {
      for (std::size_t size = 1; size <= rest.size() && is_number(rest.substr(0, size)); ++size) {
        if (ranges_hold(item.substr(1, end - 1), rest.substr(0, size))) add_once(shorter, rest.substr(size));
      }
    }
    rests = std::move(shorter);
    item.remove_prefix(end + 1);
  }
  return false;
}

struct NumberedName {
  std::string_view stem;
  std::string_view digits;  // empty if the name ends in no number

  explicit NumberedName(std::string_view name) : stem(name) {
    const std::string_view tail = name.substr(name.find_last_not_of("0123456789") + 1);
    if (!is_number(tail)) return;
    digits = tail;
    stem.remove_suffix(tail.size());
  }
};

}  // namespace

Result<std::vector<std::string>> expand_host_list(std::string_view list, std::size_t most) {
  const auto refuse = [whole = list](std::string_view why) {
    return fail("'{}' is no host list: {}", printable(whole.substr(0, 80)), printable(why.substr(0, 120)));
  };
  std::vector<std::string> hosts;
  while (!list.empty()) {
    auto names = take_names(list, most);
    if (!names) return refuse(names.error().message);
    if (hosts.size() + names->size() > most) return refuse(fmt::format("it has more than {} names", most));
    if (!names->front().empty()) std::ranges::move(*names, std::back_inserter(hosts));
    if (!list.empty()) list.remove_prefix(1);
  }
  return hosts;
}

bool host_list_holds(std::string_view list, std::string_view host) {
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size() && (list[i] == '[' || list[i] == ']')) in_brackets = list[i] == '[';
    if (i < list.size() && (in_brackets || (list[i] != ',' && !is_space(list[i])))) continue;
    if (i > start && item_names(list.substr(start, i - start), host)) return true;
    start = i + 1;
  }
  return false;
}

std::string compress_host_list(std::span<const std::string> hosts) {
  std::vector<std::string> items;
  for (std::size_t next = 0; next < hosts.size();) {
    const std::size_t begin = next;
    const NumberedName head(hosts[begin]);
    std::vector<std::string> ranges;
    while (!head.digits.empty() && next < hosts.size()) {
      const NumberedName first(hosts[next]);
      if (first.stem != head.stem || first.digits.empty()) break;
      std::string last(first.digits);
      for (++next; next < hosts.size(); ++next) {
        std::string following = fmt::format("{:0{}}", parse_integer(last).value_or(0) + 1, first.digits.size());
        if (hosts[next] != std::string(head.stem) + following) break;
        last = std::move(following);
      }
      ranges.push_back(last == first.digits ? last : fmt::format("{}-{}", first.digits, last));
    }
    next = std::max(next, begin + 1);
    items.push_back(next == begin + 1 ? hosts[begin] : fmt::format("{}[{}]", head.stem, join(ranges, ",")));
  }
  return join(items, ",");
}

}  // namespace gpuward
