#pragma once

#include <map>
#include <vector>

#include "model/memory.h"
#include "model/status.h"
#include "usage/roll.h"

namespace gpuward {

// A fault on its way to the workloads that it met.
struct Blow {
  Strike strike;
  bool harms_one = false;  // process, and not all that are on the GPU
  Number pid;
  double since = strike.at;  // when its GPU last answered, if that was earlier
  bool was_silent = false;   // for longer than the time between samples
};

// Picks what is new out of each verdict.
class BlowFinder {
 public:
  // `status` has the verdict that `changes` led to. A state opens an incident `confirm_s` after it began.
  std::vector<Blow> find(const AgentStatus& status, const std::vector<Change>& changes, double now, double confirm_s);

 private:
  std::map<std::pair<std::string, std::optional<PciAddress>>, std::uint64_t> lines_seen_;
  bool has_looked_ = false;
};

// Adds it to each record that held its GPU, once everything up to its time is credited. `culprit` is the owner of its
// process, if that is known.
void deal(const Blow& blow, const std::optional<WorkloadRef>& culprit, Roll& roll);

}  // namespace gpuward
