#include "formats/sudoers_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace gpuward {
namespace {

// "(base) root@gpu01:~# cat /etc/sudoers", "$ sudo cat ...", "[sudo] password for kim:"
bool is_pasted_command(std::string_view line) {
  if (line.starts_with('(')) line = after(line, ") ").value_or(line);
  const std::string_view start = line.substr(0, line.find('='));
  const std::string_view first = line.substr(0, line.find(' '));
  const bool has_host = first.find('@', 1) != std::string_view::npos;
  return line.starts_with('[') || first == "$" || (has_host && (contains(start, "$") || contains(start, "#")));
}

}  // namespace

std::string SudoersLines::bare(std::string_view line) {
  ++number;
  line = trim(line);
  if (take(line, "==> ") && line.ends_with(" <==")) {
    file = line.substr(0, line.size() - 4);
    number = 0;
    return "";
  }
  take_place(line);
  if (is_pasted_command(line)) return "";
  if (line.starts_with("Matching Defaults") || line.starts_with("Runas and Command")) listed_user_ = "";
  if (std::string_view rest = line; take(rest, "User ") && contains(rest, " run ")) {
    listed_user_ = std::string(take_word(rest));
    return "Defaults";
  }
  if (!listed_user_) return std::string(line);
  return line.starts_with('(') ? fmt::format("{} ALL={}", *listed_user_, line) : "";
}

// "/etc/sudoers.d/lab:3:" from grep, and "3<tab>" from cat -n.
void SudoersLines::take_place(std::string_view& line) {
  const std::string_view path = line.substr(0, line.find_first_of(": \t"));
  if ((contains(path, "sudoers") || path.starts_with("./")) && line.substr(path.size()).starts_with(':')) {
    if (std::exchange(file, path) != path) number = 1;
    line.remove_prefix(path.size() + 1);
  }
  std::string_view rest = line;
  if (const auto given = take_unsigned(rest); given && (rest.empty() || take(rest, ":") || take(rest, "\t"))) {
    number = std::min<std::int64_t>(*given, 1'000'000'000);
    line = rest;
  }
  line = trim(line);
}

}  // namespace gpuward
