#pragma once

#include <cstdint>

#include "model/gpu.h"

namespace gpuward {

// How an agent stands with its hubs.
struct UplinkStatus {
  Text hub;      // the one that takes its reports
  Text problem;  // why none does
  std::int64_t records_waiting = 0;
  std::int64_t records_dropped = 0;
};

}  // namespace gpuward
