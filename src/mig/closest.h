#pragma once

#include <vector>

#include "mig/profile.h"
#include "mig/request.h"

namespace gpuward::mig {

// For devices that do not fit: up to three sets that do. They have this GPU's profiles in place of another's, and then
// fewer devices, or as many but smaller ones.
std::vector<Devices> closest(const Geometry& geometry, const Devices& wanted);

}  // namespace gpuward::mig
