#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuward {

struct MountEntry {
  std::string point;
  bool allows_setuid = true;  // and can be written to
};

// /proc/PID/mountinfo. Lines that make no sense are passed over.
std::vector<MountEntry> parse_mount_table(std::string_view text);

// `path` has no link in it.
const MountEntry* mount_holding(std::string_view path, const std::vector<MountEntry>& mounts);

}  // namespace gpuward
