#pragma once

#include "model/gpu_fields.h"
#include "model/peers.h"

// The names under which samples are sent. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<PeerSample> /*unused*/, auto&& visit) {
  visit("at", &PeerSample::at);
  visit("utilization", &PeerSample::utilization);
  visit("sm_activity", &PeerSample::sm_activity);
  visit("tensor_activity", &PeerSample::tensor_activity);
  visit("dram_activity", &PeerSample::dram_activity);
  visit("memory_mib", &PeerSample::memory_mib);
  visit("sm_clock_mhz", &PeerSample::sm_clock_mhz);
  visit("memory_clock_mhz", &PeerSample::memory_clock_mhz);
  visit("power_w", &PeerSample::power_w);
  visit("power_limit_w", &PeerSample::power_limit_w);
  visit("temperature_c", &PeerSample::temperature_c);
  visit("nvlink_bytes_per_s", &PeerSample::nvlink_bytes_per_s);
  visit("pcie_bytes_per_s", &PeerSample::pcie_bytes_per_s);
  visit("clock_reasons", &PeerSample::clock_reasons);
}

void for_each_field(Of<Stint> /*unused*/, auto&& visit) {
  visit("job", &Stint::job);
  visit("samples", &Stint::samples);
}

void for_each_field(Of<PeerGpu> /*unused*/, auto&& visit) {
  visit("node", &PeerGpu::node);
  visit("source", &PeerGpu::source);
  visit("index", &PeerGpu::index);
  visit("uuid", &PeerGpu::uuid);
  visit("pci", &PeerGpu::pci);
  visit("model", &PeerGpu::model);
  visit("is_divided", &PeerGpu::is_divided);
  visit("stints", &PeerGpu::stints);
}

}  // namespace gpuward
