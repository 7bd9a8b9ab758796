#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/tool_reports.h"

namespace gpuward {

// A site's decision to regrade or silence the findings that match every selector given.
struct Override {
  Text finding;                      // an id
  Text code;                         // "xid:109"
  Text gpu;                          // a UUID or a PCI address
  std::optional<Severity> severity;  // nothing silences
  std::string reason;
  Text until;  // the last day, for display: a Policy holds only overrides in force

  [[nodiscard]] bool matches(const Finding& candidate) const;
};

// The configuration as it applies to one node on one day.
struct Policy {
  Number gpus;
  Number nvlinks_per_gpu;
  Number infiniband_ports;
  double boot_grace_seconds = 600;  // links and the fabric may still be coming up this long after boot
  std::vector<Override> overrides;  // the first match wins

  // Floors for the peak bus bandwidth of an nccl-tests run, in GB/s.
  Decimal nccl_busbw_in_node;
  Decimal nccl_busbw_between_nodes;
  std::shared_ptr<const NcclBaseline> nccl_baseline;  // from the command line, and so never stored

  [[nodiscard]] const Override* override_for(const Finding& finding) const;
};

}  // namespace gpuward
