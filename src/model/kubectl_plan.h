#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/evidence.h"

namespace gpuward {

// One change to a cluster.
struct KubectlStep {
  std::string purpose;
  std::vector<std::string> arguments;  // of kubectl; none for what only a person can do
  std::string yaml;                    // kubectl's standard input, or else the lines for that person to write

  [[nodiscard]] bool is_manual() const { return arguments.empty(); }
  [[nodiscard]] std::string command() const;  // as one line for a shell
};

// Changes to a cluster, and what would come of them.
struct KubectlPlan {
  struct Offer {
    std::string node;
    std::string resource;
    std::int64_t count = 0;
  };
  struct Request {
    std::string workload;
    std::string resource;
  };
  struct Placement {
    std::string pod;
    std::string node;  // one that has room; empty if it would go on waiting
    std::vector<std::string> evicts;
  };

  std::string name;
  std::string summary;
  std::vector<KubectlStep> steps;  // in the order to take them
  std::vector<std::string> notes;
  std::vector<std::string> cautions;  // harm that it may do, and what it leaves undone
  std::vector<Offer> offers;
  std::vector<Request> requests;
  std::vector<Placement> placements;
  std::vector<Unchecked> unchecked;
};

}  // namespace gpuward
