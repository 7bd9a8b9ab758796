#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gpuward {

// Fails unless it exits with status 0 in time, and then quotes the end of its output.
Result<void> run_program(const std::vector<std::string>& arguments, Seconds timeout,
                         const std::function<bool()>& is_called_off = {});

}  // namespace gpuward
