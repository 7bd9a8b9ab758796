#pragma once

#include <string>
#include <vector>

#include "model/peers.h"
#include "model/verdict.h"
#include "usage/peers/gauges.h"

namespace gpuward {

// One GPU, or one whole node, that differs.
struct PeerFinding {
  Finding finding;  // its references are to `gpus`
  std::string node;
  std::vector<Gpu> gpus;
  Text job;
  const peers::Gauge* gauge = nullptr;
  double value = 0;
  double peers_value = 0;
  std::size_t peers = 0;
  std::size_t samples = 0;
};

// GPUs that were compared with one another.
struct PeerGroup {
  Text model;
  Text job;
  std::size_t gpus = 0;
  std::size_t nodes = 0;
  std::size_t samples = 0;  // of its median GPU
  PeerSample typical;
};

struct PeerStanding {
  PeerGpu gpu;  // without its samples
  Text job;
  Verdict verdict = Verdict::unknown;  // if it was not compared
  std::size_t samples = 0;             // under load
  PeerSample typical;
};

struct PeerReport {
  struct Counts {
    std::int64_t gpus = 0;
    std::int64_t compared = 0;
  };

  std::vector<PeerStanding> gpus;
  std::optional<Counts> counts;  // of a whole fleet, whose GPUs are too many to be listed
  std::size_t nodes = 0;
  std::vector<PeerGroup> groups;  // the largest first
  std::vector<PeerFinding> findings;
  std::vector<Unchecked> unchecked;
  std::vector<Unchecked> unreadable;  // file or place, and cause

  [[nodiscard]] Verdict verdict() const {
    if (!findings.empty()) return Verdict::warn;
    return groups.empty() || !unreadable.empty() ? Verdict::unknown : Verdict::healthy;
  }
};

}  // namespace gpuward
