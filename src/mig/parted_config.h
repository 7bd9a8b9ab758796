#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "mig/request.h"

// The configuration of NVIDIA's mig-parted, which the GPU Operator's mig-manager reads too.

namespace gpuward::mig {

// Each is a device's id and then its vendor's, as in 0x233010DE.
struct PciId {
  std::uint32_t device = 0;
  std::optional<std::uint32_t> subsystem;

  [[nodiscard]] std::string text() const;
  bool operator==(const PciId&) const = default;
};

std::optional<PciId> parse_pci_id(std::string_view text);

struct ConfigEntry {
  std::vector<PciId> filter;                         // empty for any model
  std::optional<std::vector<std::int64_t>> indexes;  // nothing for all GPUs
  Goal goal;

  bool operator==(const ConfigEntry&) const = default;
};

struct NamedConfig {
  std::string name;
  std::vector<ConfigEntry> entries;

  // The last that matches, since mig-parted applies them in order. Null if the GPU is to be left alone.
  [[nodiscard]] const ConfigEntry* entry_for(std::int64_t index, const PciId& id) const;

  bool operator==(const NamedConfig&) const = default;
};

// The one of that name, or with no name the only one.
Result<NamedConfig> select_config(const std::vector<NamedConfig>& configs, std::string_view name);

// "all-1g.10gb", "all-disabled" and the like, where the stock configuration has that for this goal on every GPU.
Text stock_config_name(const Goal& goal, const Geometry& geometry);

}  // namespace gpuward::mig
