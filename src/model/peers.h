#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/gpu.h"

// GPUs' readings over time, to be compared with one another.

namespace gpuward {

// Half the size of a Decimal, since a fleet has millions of them.
using Reading = std::optional<float>;

// One look at one GPU. Shares run from 0 to 1.
struct PeerSample {
  Decimal at;  // seconds, on any one clock
  Reading utilization;
  Reading sm_activity;
  Reading tensor_activity;
  Reading dram_activity;
  Reading memory_mib;
  Reading sm_clock_mhz;
  Reading memory_clock_mhz;
  Reading power_w;
  Reading power_limit_w;
  Reading temperature_c;
  Reading nvlink_bytes_per_s;  // sent and received
  Reading pcie_bytes_per_s;
  Number clock_reasons;

  bool operator==(const PeerSample&) const = default;
  [[nodiscard]] bool has_readings() const;
};

using PeerMeasure = Reading PeerSample::*;
inline constexpr std::array kPeerMeasures{&PeerSample::utilization,        &PeerSample::sm_activity,
                                          &PeerSample::tensor_activity,    &PeerSample::dram_activity,
                                          &PeerSample::memory_mib,         &PeerSample::sm_clock_mhz,
                                          &PeerSample::memory_clock_mhz,   &PeerSample::power_w,
                                          &PeerSample::power_limit_w,      &PeerSample::temperature_c,
                                          &PeerSample::nvlink_bytes_per_s, &PeerSample::pcie_bytes_per_s};

// A GPU's samples in one job, or in none that is known. The oldest comes first.
struct Stint {
  Text job;
  std::vector<PeerSample> samples;
};

struct PeerGpu {
  std::string node;
  std::string source;  // where it was first seen
  Number index;
  Text uuid;
  std::optional<PciAddress> pci;
  Text model;
  bool is_divided = false;  // into MIG instances
  std::vector<Stint> stints;

  [[nodiscard]] Gpu identity() const {
    return {.source = source, .index = index, .uuid = uuid, .pci = pci, .name = model};
  }
};

// Without its node, and without samples.
PeerGpu peer_of(const Gpu& gpu);

PeerSample sample_of(const Gpu& gpu, Decimal at);

// Keeps the first sample, the third, and so on.
void drop_every_other(std::vector<PeerSample>& samples);

}  // namespace gpuward
