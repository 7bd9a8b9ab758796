#pragma once

#include <vector>

#include "model/boot_log.h"

namespace gpuward {

struct SortedBoots {
  std::vector<BootLog> current;  // more than one only where the logs share no clock
  std::vector<BootLog> earlier;
};

// A boot is earlier only if something shows that the node has started since. In doubt it is current.
SortedBoots sort_boots(std::vector<BootLog> boots, Decimal taken_at);

}  // namespace gpuward
