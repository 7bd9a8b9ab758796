#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "mig/parted_config.h"

namespace gpuward::mig {

// A file of at most 1 MiB, perhaps compressed, or "-" for standard input. An error names it.
Result<std::vector<NamedConfig>> read_parted_configs(const std::string& path);

}  // namespace gpuward::mig
