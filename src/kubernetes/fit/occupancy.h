#pragma once

#include <vector>

#include "kubernetes/objects/cluster.h"

namespace gpuward::k8s {

// Which pods are on which node. It points into the cluster, and can be changed to ask "what if".
class Occupancy {
 public:
  struct Load {
    std::vector<const Pod*> pods;       // terminating ones too, but no finished ones
    std::vector<const Pod*> repelling;  // those of them that have anti-affinity
    std::vector<const Pod*> nominated;  // waiting for pods that they have preempted here
    Amounts used;

    void add(const Pod& pod);
    void remove(const Pod& pod);
  };

  explicit Occupancy(const Cluster& cluster);

  [[nodiscard]] const Cluster& cluster() const { return *cluster_; }

  // The node must be one of the cluster's own, not a copy.
  [[nodiscard]] const Load& on(const Node& node) const { return loads_.at(&node - cluster_->nodes.data()); }
  Load& on(const Node& node) { return loads_.at(&node - cluster_->nodes.data()); }

  [[nodiscard]] std::int64_t free(const Node& node, std::string_view resource) const;  // never negative

 private:
  const Cluster* cluster_;
  std::vector<Load> loads_;
};

}  // namespace gpuward::k8s
