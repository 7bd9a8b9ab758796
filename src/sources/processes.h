#pragma once

#include <string>
#include <vector>

#include "formats/proc_files.h"

// Any of these can block on a process that is stuck in the kernel.

namespace gpuward {

// Empty where the file cannot be read.
std::string read_process_file(const std::string& root, std::int64_t pid, std::string_view name);
std::optional<ProcessStat> read_process_stat(const std::string& root, std::int64_t pid);

// A variable as the process was started with it.
Text read_process_variable(const std::string& root, std::int64_t pid, std::string_view name);

// Equal for the processes of one container.
Text read_mount_namespace(const std::string& root, std::int64_t pid);

std::optional<CgroupPlace> read_cgroup_place(const std::string& root, std::int64_t pid);

struct LocatedProcess {
  Occupant occupant;
  std::vector<Scope> scopes;  // its owner's and its step's, or else its own
};

// Who a process is, and whose: by its cgroup, or else by the slurmstepd that it descends from. Neither is in a user's
// power to change.
LocatedProcess locate_process(const std::string& root, std::int64_t pid);

Text name_of_user(std::int64_t uid);

}  // namespace gpuward
