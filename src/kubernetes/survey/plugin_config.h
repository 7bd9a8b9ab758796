#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// An entry of the device plugin's ConfigMap.

namespace gpuward::k8s::setup {

// Fails on what would stop the plugin. An empty text is the default configuration.
Result<void> check_plugin_config(std::string_view text);

struct TimeSlicing {
  std::int64_t replicas = 2;
  bool renames = false;
  bool refuses_several = false;
};

// `text` with this in place of any sharing of whole GPUs, and all else kept.
Result<std::string> with_time_slicing(std::string_view text, const TimeSlicing& slicing);

}  // namespace gpuward::k8s::setup
