#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "config/config.h"

namespace gpuward {

// The flags and variables of dcgm-exporter's that the agent takes too.
struct ExporterOptions {
  std::string counters;
  std::string job_mapping;
  std::string kubelet_socket;
  std::string pod_label_patterns;
  bool pod_uid = false;
  bool pod_labels = false;
  bool virtual_gpus = false;
  bool asks_for_the_default = false;

  std::vector<Option> options();  // which point into this
  void apply_to(Config& config) const;
};

}  // namespace gpuward
