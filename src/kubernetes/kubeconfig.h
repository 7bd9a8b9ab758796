#pragma once

#include <span>

#include "kubernetes/credentials.h"

namespace gpuward::k8s {

struct KubeconfigFile {
  std::string path;  // the paths in it start from its folder
  std::string text;
};

// As with kubectl, the first file to name a context, a cluster or a user wins. No error quotes a secret.
Result<Credentials> read_kubeconfig(std::span<const KubeconfigFile> files, const std::optional<std::string>& context);

}  // namespace gpuward::k8s
