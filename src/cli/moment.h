#pragma once

#include "base/result.h"
#include "model/gpu.h"

namespace gpuward {

// "7d" for that long ago, or a date with or without a time, which is in UTC unless it says otherwise.
Result<Decimal> parse_moment(const std::string& text, std::string_view option);

}  // namespace gpuward
