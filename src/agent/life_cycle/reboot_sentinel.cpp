#include "agent/life_cycle/reboot_sentinel.h"

#include <unistd.h>

#include "base/files.h"

namespace gpuward {

Result<void> keep_reboot_sentinel(const std::string& path, bool is_wanted) {
  constexpr std::string_view kText = "gpuward asks for a reboot";
  if (!is_wanted) {
    if (read_attribute(path) != kText || ::unlink(path.c_str()) == 0) return {};
    return fail("cannot remove {}: {}", path, errno_text());
  }
  if (path_exists(path)) return {};
  return replace_file(path, [&](int file) { return write_all(file, fmt::format("{}\n", kText)); })
      .map_error([&](const Error& error) { return fail("cannot write {}: {}", path, error.message).value(); });
}

}  // namespace gpuward
