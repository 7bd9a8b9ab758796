#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace gpuward {

// Both are PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

// A server's certificate for ten years, which is its own authority and can sign no other. `names` are hosts and
// addresses.
Result<KeyPair> make_self_signed(const std::vector<std::string>& names);

}  // namespace gpuward
