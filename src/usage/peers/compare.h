#pragma once

#include <vector>

#include "model/peers.h"
#include "usage/peers/report.h"

namespace gpuward {

struct PeerOptions {
  bool across_jobs = false;        // as if no job were known
  bool more_samples_come = false;  // so wait for them, and name nothing from a look or two
};

// Names the GPUs and nodes that differ from their like. docs/peers.md has the method. Takes O(n log n).
PeerReport compare_peers(const std::vector<PeerGpu>& gpus, const PeerOptions& options = {});

}  // namespace gpuward
