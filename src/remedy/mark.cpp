#include "remedy/mark.h"

#include <fmt/core.h>

#include "base/enum_names.h"
#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::string_view kPrefix = "gpuward: ";

// What Slurm appends to a reason, each after " : ".
constexpr auto kSlurmRemarks = std::to_array<std::string_view>(
    {"reboot issued", "reboot complete", "reboot timed out", "Not responding", "Node unexpectedly rebooted"});

}  // namespace

std::string Mark::reason() const {
  constexpr std::size_t kLongestText = 400;
  return fmt::format("{}{} [{}{}]", kPrefix, printable(std::string_view(text).substr(0, kLongestText)), name_of(tag),
                     level > 0 ? fmt::format(" {}", level) : "");
}

std::optional<Mark> parse_mark(std::string_view reason) {
  const std::size_t open = reason.rfind(" [");
  if (!reason.starts_with(kPrefix) || open == std::string_view::npos || open < kPrefix.size()) return std::nullopt;
  std::string_view rest = reason.substr(open + 2);
  const std::size_t close = rest.find(']');
  if (close == std::string_view::npos) return std::nullopt;
  std::string_view inside = rest.substr(0, close);
  rest.remove_prefix(close + 1);
  while (!rest.empty()) {
    if (!take(rest, " : ") || std::ranges::none_of(kSlurmRemarks, [&](auto remark) { return take(rest, remark); }))
      return std::nullopt;
  }

  const auto tag = enum_named<Tag>(take_word(inside));
  const bool has_level = tag == Tag::test_requested || tag == Tag::test_running;
  const std::int64_t level = parse_integer(inside).value_or(0);
  if (!tag || (has_level ? level < 1 || level > 3 : !inside.empty())) return std::nullopt;
  return Mark{std::string(reason.substr(kPrefix.size(), open - kPrefix.size())), *tag, level};
}

}  // namespace gpuward
