#pragma once

#include <string>
#include <vector>

#include "cli/cluster_options.h"
#include "kubernetes/survey/site.h"

namespace gpuward {

Command k8s_lint_command();
Command k8s_plan_command();

// Where lint and the plans take the cluster from.
struct SiteOptions {
  std::vector<std::string> from;
  ClusterOptions cluster;

  [[nodiscard]] std::vector<Option> added_to(std::vector<Option> options);

  // Fails on wrong usage. What cannot be read is noted in the site.
  [[nodiscard]] Result<k8s::setup::Site> read(const Config& config, bool is_for_lint) const;

  // The options that make kubectl reach the same cluster.
  [[nodiscard]] std::vector<std::string> kubectl_options(const Config& config) const;
};

}  // namespace gpuward
