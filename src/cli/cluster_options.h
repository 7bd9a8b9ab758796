#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "config/config.h"
#include "kubernetes/credentials.h"

namespace gpuward {

// What every command takes that talks to Kubernetes.
struct ClusterOptions {
  std::string kubeconfig;
  std::string context;

  [[nodiscard]] std::vector<Option> added_to(std::vector<Option> options);
  [[nodiscard]] bool are_given() const { return !kubeconfig.empty() || !context.empty(); }

  void apply_to(Config& config) const;

  // The options, else the configuration.
  [[nodiscard]] k8s::Access access(const Config& config) const;
};

}  // namespace gpuward
