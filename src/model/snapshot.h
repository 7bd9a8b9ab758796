#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/active_test.h"
#include "model/boot_log.h"
#include "model/evidence.h"
#include "model/gpu.h"
#include "model/host.h"
#include "model/policy.h"
#include "model/tool_reports.h"

namespace gpuward {

// Far above any machine: a longer list is not about one node.
constexpr std::size_t kMostGpus = 256;

// All that is known of one node. A live node and saved files fill the same fields, and any field may be missing.
struct Snapshot {
  Text host;
  std::string origin;                // the first file that it came from; empty for a live node
  Decimal taken_at;                  // seconds since 1970 on the node's local clock
  Decimal uptime;                    // seconds
  bool readings_follow_log = false;  // the driver was opened after the logged faults, in the same boot

  std::vector<std::optional<PciAddress>> faults_since_readings;  // devices for which that is not so

  std::optional<DriverAccess> driver_access;
  Text driver_version;
  Text library_version;
  Number gpu_count;  // how many the driver has, which a partial listing may not show
  std::vector<Gpu> gpus;

  std::optional<std::vector<BusDevice>> bus;
  std::optional<std::vector<InfinibandPort>> infiniband;
  FabricManager fabric_manager;

  std::vector<BootLog> boots;
  std::map<std::string, std::uint64_t> codes_seen;

  ToolReports tools;
  TestRecord tests;

  std::vector<Unchecked> unchecked;
  std::optional<Policy> policy;  // a bundle carries the one that applied where it was made

  [[nodiscard]] std::optional<GpuRef> gpu_at(const PciAddress& address) const;
  [[nodiscard]] std::optional<GpuRef> gpu_with_uuid(std::string_view uuid) const;  // if exactly one has it
};

}  // namespace gpuward
