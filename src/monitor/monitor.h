#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/status.h"
#include "monitor/steadying.h"
#include "monitor/trends.h"

namespace gpuward {

struct Observation {
  Snapshot node;
  Text boot_id;
  double steady_s = 0;    // on a clock that cannot be set
  std::int64_t date = 0;  // seconds since 1970
  Findings site_findings;
  std::vector<std::string> undecided_subjects;
};

struct Outcome {
  NodeReport report;
  std::vector<CodeCount> codes;
  std::vector<Change> changes;
  bool memory_changed = false;  // in a way that should be stored now
};

// Judges a node again and again, with a memory. Pure: time comes in with each observation, so weeks can be simulated.
class Monitor {
 public:
  explicit Monitor(NodeMemory memory) : memory_(std::move(memory)), steadying_(memory_.incidents) {}

  Outcome observe(Observation observation, const Policy& policy, const Thresholds& thresholds);

  // From the next observation, the node as it is then is the baseline.
  void accept_baseline(std::int64_t date);

  // Forgets that a GPU called for replacement, and its past faults. False if it is not known.
  bool accept_repair(const std::string& uuid);

  void note_step(std::int64_t id) { memory_.last_step = id; }

  [[nodiscard]] bool is_condemned(const std::string& uuid) const;
  [[nodiscard]] const NodeMemory& memory() const { return memory_; }

 private:
  void track_incidents(const Findings& steady, std::int64_t date, std::string_view cause_of_ends, Outcome& outcome);

  NodeMemory memory_;
  Steadying steadying_;
  std::map<std::string, Trends> trends_;  // by UUID
  Decimal last_steady_s_;
  std::int64_t last_incident_id_ = 0;
  std::string_view next_cause_of_ends_;
};

}  // namespace gpuward
