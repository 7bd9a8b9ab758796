#pragma once

#include "model/report.h"
#include "tenancy/ruling.h"

namespace gpuward::lab {

// The node's GPUs, with their health.
struct Inventory {
  NodeReport report;
  std::vector<std::vector<std::string>> places;  // beside report.gpus: its NUMA node, then the PCI bridges down to it
};

// As NVIDIA's toolkit reads a name: "3", "3:1" for a MIG device, a UUID or the start of one, or "all". Nothing if no
// device has it, or more than one.
std::vector<Share> shares_named(std::string_view name, const std::vector<Gpu>& gpus);

// One that no device answers to stands for itself.
std::vector<Share> shares_reached(const std::vector<std::string>& names, const std::vector<std::int64_t>& minors,
                                  const std::vector<Gpu>& gpus);

const Gpu* gpu_of(const Share& share, const std::vector<Gpu>& gpus);
const MigDevice* mig_device_of(const Share& share, const std::vector<Gpu>& gpus);

Text number_of(const Share& share, const std::vector<Gpu>& gpus);
std::string label_of(const Share& share, const std::vector<Gpu>& gpus);  // "GPU 3", "MIG device 3:1", or the UUID

std::vector<const GpuProcess*> processes_on(const Share& share, const std::vector<Gpu>& gpus);

bool covers(const std::vector<Share>& shares, const Share& share);
bool overlaps(const std::vector<Share>& shares, const Share& share);

// Whoever has it, or any part of it.
const Group* owner_of(const Share& share, const Lab& lab);

}  // namespace gpuward::lab
