#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/finding.h"

// What the agent remembers of its node.
//
// Spans of history are measured in watched time: the seconds for which an agent has run here, counted on a clock that
// cannot be set. Dates are kept only to be shown, so a wall clock that steps changes no verdict.

namespace gpuward {

constexpr double kSecondsPerDay = 86400;
constexpr std::int64_t kDaysInMemory = 22;  // three weeks and today; the database has more

// A finding of at least a warning, from when it appeared until it went.
struct Incident {
  std::int64_t id = 0;
  Finding finding;  // as last seen; its GPUs are named by UUID and address, not by position
  std::int64_t opened_at = 0;
  Number cleared_at;
  Text cleared_by;  // in words
};

// A copy that can be kept, with no positions in one report's list of GPUs.
inline Finding detached(Finding finding) {
  finding.gpu.reset();
  finding.also_affects.clear();
  return finding;
}

// One GPU over one day of watched time.
struct GpuDay {
  std::int64_t day = 0;
  std::int64_t started_at = 0;
  std::int64_t corrected_errors = 0;
  std::int64_t uncorrected_errors = 0;
  std::int64_t nvlink_errors = 0;
  std::int64_t pcie_replays = 0;
  double watched_s = 0;
  double busy_s = 0;
  double throttled_s = 0;
  Number hottest_c;
  Number rows_remapped;
};

struct PastFault {
  std::string finding;
  double watched_s = 0;
};

struct KnownGpu {
  std::string uuid;
  std::optional<PciAddress> pci;
  Text name;
  Text serial;
  std::int64_t first_seen = 0;
  std::int64_t last_seen = 0;

  // Its part of the baseline.
  bool expected = false;
  std::vector<std::int64_t> nvlinks_up;
  Number pcie_width;  // under load

  std::optional<Finding> condemned_by;  // a fault that calls for replacement
  std::vector<PastFault> faults;        // the latest critical ones
  std::vector<GpuDay> days;             // the latest, oldest first
};

struct KnownPort {
  std::string name;
  Decimal rate_gbps;
};

struct NodeMemory {
  double watched_s = 0;
  Text boot_id;
  Number accepted_at;  // when a person last vouched for the baseline
  Number last_step;    // of the life cycle, that the agent has told of
  std::vector<KnownGpu> gpus;
  std::vector<KnownPort> ports;
  std::vector<Incident> incidents;  // the open ones; `gpuward history` adds the rest
};

// News of an incident, for a person.
struct Change {
  enum class Kind { opened, changed, cleared };

  Kind kind = Kind::opened;
  Incident incident;
};
constexpr auto names_of(Change::Kind /*unused*/) {
  return std::to_array<std::string_view>({"opened", "changed", "cleared"});
}

}  // namespace gpuward
