#pragma once

#include <string>

#include "model/event.h"
#include "rules/handling.h"

namespace gpuward {

// The one classifier that every logged event passes through, whichever log it came from.
struct Assessment {
  Handling handling;
  Text code;         // "xid:79", also for the same fault said without a code
  std::string what;  // follows the device's name: "fell off the PCIe bus"
};

Assessment assess(const Signature& event);

// What the driver's recovery action calls for. Used for Xid 154 and for NVML's reading alike.
Assessment assess_recovery(Recovery recovery);

}  // namespace gpuward
