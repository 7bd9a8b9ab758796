#pragma once

#include <string>
#include <vector>

#include "codec/fleet_codec.h"
#include "model/gpu.h"

// A Receipt as an agent reads it with decode(). An order's kind stays text, since a newer hub may know more kinds.

namespace gpuward::fleet {

struct HeardOrder {
  std::int64_t id = 0;
  std::string node;
  std::string kind;
  Number level;
  std::string reason;
  std::string by;
  std::int64_t given_at = 0;
};

struct HeardReceipt {
  std::int64_t serial = 0;
  bool wants_profile = false;
  std::vector<HeardOrder> orders;
};

}  // namespace gpuward::fleet
