#pragma once

#include <string>
#include <vector>

#include "model/gpu.h"

namespace gpuward {

class Section;

// The nodes that an entry is for: those that match any pattern, or all of them if there is none.
struct Hosts {
  std::vector<std::string> patterns;

  [[nodiscard]] bool include(const Text& host) const;
};

Hosts read_hosts(Section& section);

}  // namespace gpuward
