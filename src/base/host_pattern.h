#pragma once

#include <string_view>

#include "base/result.h"

namespace gpuward {

// Patterns for host names: "*" and "?" as in a shell, "[01-16,20]" as in Slurm, and "," between alternatives. Case does
// not matter, and a pattern without a dot also matches the first part of a full name.
Result<void> check_host_pattern(std::string_view pattern);
bool host_matches(std::string_view pattern, std::string_view host);

}  // namespace gpuward
