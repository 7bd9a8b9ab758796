#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"
#include "rules/boots.h"
#include "rules/handling.h"

namespace gpuward {

// A snapshot made ready for the rules: boots sorted, and one entry in `node.gpus` for each GPU that any source names.
struct NodeView {
  NodeView(Snapshot snapshot, Policy site_policy);

  Snapshot node;
  Policy policy;
  SortedBoots boots;
  Text read_driver_version;  // from the readings alone; node.driver_version may be from a log

  [[nodiscard]] const BusDevice* on_bus(const PciAddress& address) const;
  [[nodiscard]] bool is_switch(const PciAddress& address) const;
  [[nodiscard]] bool has_readings() const;

  // Links and the fabric take minutes to come up.
  [[nodiscard]] bool is_just_booted() const { return node.uptime && *node.uptime < policy.boot_grace_seconds; }

  // A finding about a GPU or another device. `what` follows its name in the summary.
  [[nodiscard]] Finding about_gpu(GpuRef gpu, const Handling& handling, std::string_view what,
                                  std::string reading) const;
  [[nodiscard]] Finding about_device(const PciAddress& address, const Handling& handling, std::string_view what) const;
};

Finding about_node(const Handling& handling, std::string summary, std::vector<Evidence> evidence);

using Findings = std::vector<Finding>;

}  // namespace gpuward
