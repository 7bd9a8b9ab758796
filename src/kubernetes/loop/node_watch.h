#pragma once

#include <string>

#include "kubernetes/credentials.h"
#include "model/gpu.h"

namespace gpuward::k8s {

// All about a node that its agent must hear of at once, as one line.
struct NodeDigest {
  std::string line;

  [[nodiscard]] Text outside_work() const;
};

// Blocks until the node's digest differs from `known`, or for `length`.
Result<NodeDigest> await_change(const Access& access, const std::string& node, NodeDigest known, Seconds length);

}  // namespace gpuward::k8s
