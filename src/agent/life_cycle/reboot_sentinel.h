#pragma once

#include <string>

#include "base/result.h"

namespace gpuward {

// The file whose presence makes kured reboot the node. One that someone else wrote is left as it is.
Result<void> keep_reboot_sentinel(const std::string& path, bool is_wanted);

}  // namespace gpuward
