#pragma once

#include <array>
#include <optional>

#include "base/child.h"
#include "driver/nvml_library.h"
#include "model/snapshot.h"

namespace gpuward::nvml {

struct CallTraces {
  CallTrace node;
  std::array<CallTrace, kMostGpus> gpus;
};

// The child's side. It sends encoded snapshots: first the driver's own state, then each GPU twice. The first time the
// GPU has only its identity and is marked as hung, so that what the parent last heard is true if the rest never comes.
// GPUs are read side by side, since one that is stuck must not hide the others; `only` picks a single one.
void report_gpus(const LineSink& send, CallTraces& traces, std::optional<unsigned> only);

}  // namespace gpuward::nvml
