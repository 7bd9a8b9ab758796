#include "cli/cluster_options.h"

namespace gpuward {

std::vector<Option> ClusterOptions::added_to(std::vector<Option> options) {
  options.push_back({"--kubeconfig", &kubeconfig, "Reach Kubernetes with this file, not the usual one", "FILE"});
  options.push_back({"--context", &context, "Use this context of the kubeconfig", "NAME"});
  return options;
}

void ClusterOptions::apply_to(Config& config) const {
  if (!kubeconfig.empty()) config.kubernetes.kubeconfig = kubeconfig;
  if (!context.empty()) config.kubernetes.context = context;
}

k8s::Access ClusterOptions::access(const Config& config) const {
  return {.kubeconfig = kubeconfig.empty() ? config.kubernetes.kubeconfig : kubeconfig,
          .context = context.empty() ? config.kubernetes.context : context};
}

}  // namespace gpuward
