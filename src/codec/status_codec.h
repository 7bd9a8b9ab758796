#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/memory.h"
#include "model/status.h"

// JSON for an agent's socket and its database. Unknown keys are ignored, so neighbouring versions understand each
// other.

namespace gpuward {

// For the types that status_codec.cpp lists.
template <class T>
std::string to_json(const T& value);
template <class T>
Result<T> from_json(std::string_view text);

}  // namespace gpuward
