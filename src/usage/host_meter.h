#pragma once

#include <map>
#include <vector>

#include "model/census.h"

namespace gpuward {

// One look at the counters beside the GPUs.
struct HostLook {
  struct Entry {
    WorkloadRef ref;
    HostCounters counters;
  };

  double at = 0;
  NodeCounters node;
  std::vector<Entry> workloads;
};

// For each workload in the later look. One that is new there has only its memory and the node's figures.
std::vector<HostSpan> spans_between(const HostLook& earlier, const HostLook& later);

}  // namespace gpuward
