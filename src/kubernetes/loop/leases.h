#pragma once

#include "kubernetes/client.h"
#include "remedy/scheduler.h"

// The cap and the freeze. Each place under the cap is a Lease with a fixed name, and the API server lets only one of
// any number of racing agents create it. A node takes its place before it is cordoned.

namespace gpuward::k8s {

struct Leases {
  Client& client;
  std::string name_space;
  Text pool_label;

  // Takes the node's places, or confirms that it still has them.
  [[nodiscard]] Result<Admission> take_place(const NodeState& node, const RemedyPolicy& limits) const;
  [[nodiscard]] Result<void> give_up_place(const std::string& node) const;

  [[nodiscard]] Result<bool> is_frozen() const;
  [[nodiscard]] Result<bool> set_frozen(bool frozen) const;  // false if there is no such namespace
};

}  // namespace gpuward::k8s
