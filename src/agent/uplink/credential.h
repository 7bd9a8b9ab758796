#pragma once

#include <string>

#include "base/result.h"

namespace gpuward::uplink {

struct Credential {
  std::string secret;
  bool is_new = false;
};

// From the file `uplink-credential`. Where there is none for this name, as in a cloned image, it makes one, and gives
// it only once a power cut can no longer lose it.
Result<Credential> credential_of(const std::string& node, const std::string& state_dir);

}  // namespace gpuward::uplink
