#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// JSON for the types of model/uplink.h, fleet.h, fleet_jobs.h and fleet_api.h that the fleet_*.cpp here list. Unknown
// keys are ignored, so neighbouring versions understand each other.

namespace gpuward::fleet {

// Without what is absent: for reports, and for the database.
template <class T>
std::string encode(const T& value);

// With null for what is absent: for the API.
template <class T>
std::string present(const T& value);

template <class T>
Result<T> decode(std::string_view text);

}  // namespace gpuward::fleet
