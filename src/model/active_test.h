#pragma once

#include <string>
#include <vector>

#include "base/time.h"

namespace gpuward {

// Another program that a level runs too.
struct TestCommand {
  std::string name;
  std::vector<std::string> arguments;
  Seconds timeout{1800};
};

}  // namespace gpuward
