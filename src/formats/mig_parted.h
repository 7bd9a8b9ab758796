#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "mig/parted_config.h"

namespace gpuward::mig {

// mig-parted's YAML or JSON: by itself, in ConfigMaps, or in the GPU Operator's Helm values. An error names the line or
// the key; the caller knows what to call the file.
Result<std::vector<NamedConfig>> parse_parted_configs(std::string_view text);

std::string write_parted_configs(const std::vector<NamedConfig>& configs);

// The same for mig-manager, with the "all-disabled" that the GPU Operator labels new nodes with.
std::string write_config_map(const NamedConfig& config);

}  // namespace gpuward::mig
