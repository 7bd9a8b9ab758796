#pragma once

#include "tenancy/inventory.h"

namespace gpuward::lab {

// Names may be lists with commas. A share of the group's own is found by its UUID even if the device is gone.
Ruling<std::vector<Share>> find_shares(const std::vector<std::string>& names, const std::vector<Gpu>& gpus,
                                       const Group& group);

// All of them or none.
Ruling<void> grant(Lab& lab, Group& group, const std::vector<Share>& shares, const std::vector<Gpu>& gpus);
Ruling<void> revoke(Group& group, const std::vector<Share>& shares, const std::vector<Gpu>& gpus);

}  // namespace gpuward::lab
