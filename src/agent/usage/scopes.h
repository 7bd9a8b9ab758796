#pragma once

#include <map>
#include <vector>

#include "usage/ledger.h"

namespace gpuward {

// Where the processes of each running workload are.
class Scopes {
 public:
  void add(const std::vector<Scope>& more);

  // Keeps those of the workloads that hold a GPU.
  void drop_ended(const Ledger& ledger);

  [[nodiscard]] const std::map<WorkloadRef, Scope>& all() const { return scopes_; }

 private:
  std::map<WorkloadRef, Scope> scopes_;
};

}  // namespace gpuward
