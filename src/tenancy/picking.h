#pragma once

#include "tenancy/inventory.h"

namespace gpuward::lab {

// Healthy GPUs that nobody owns, or with a profile MIG devices. They are close to each other and to those that the
// group has, and among equals leave the rest in the best shape. Idle ones go first.
Ruling<std::vector<Share>> pick_shares(const Lab& lab, const Group& group, const Inventory& inventory,
                                       std::int64_t count, std::string_view profile,
                                       const std::vector<Share>& in_containers);

}  // namespace gpuward::lab
