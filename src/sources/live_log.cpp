#include "sources/live_log.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward {

void LiveLog::feed(std::string_view origin, std::string_view lines) {
  if (contents_.file != origin) {
    contents_.file = origin;
    reader_.start_section(BootLog::Standing::current);
    line_number_ = 0;
  }
  while (!lines.empty()) reader_.read({take_line(lines), ++line_number_});
}

void LiveLog::add_to(Snapshot& node) const {
  reader_.copy_to(node);
  if (node.boots.empty()) node.boots.push_back({.standing = BootLog::Standing::current, .is_kernel_log = true});
  for (const Unchecked& problem : contents_.problems)
    node.unchecked.push_back({"kernel-log", fmt::format("{}: {}", problem.what, problem.why)});
}

}  // namespace gpuward
