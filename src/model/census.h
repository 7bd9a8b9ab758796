#pragma once

#include <string>
#include <vector>

#include "model/workload.h"

// What the agent learns of workloads from outside the driver.

namespace gpuward {

// A process that is on a GPU.
struct Occupant {
  std::int64_t pid = 0;
  std::string run;  // when it started, in the kernel's ticks; empty if it had ended or is hidden
  double started_at = 0;
  Text name;
  Number uid;
  Text user;
  Decimal cpus;                      // that it may run on
  std::optional<WorkloadRef> owner;  // its job, by number or SLUID, its container, or its pod, by UID
  Text step;
  bool is_system = false;  // a display server or the like, which is on a GPU and is no work
};

// A workload as its scheduler or runtime describes it.
struct Sighting {
  Workload workload;
  std::string run;
  double started_at = 0;
  Decimal ended_at;
  std::optional<std::vector<Device>> devices;  // nothing if they cannot be told
  bool was_given_all = false;
};

struct Ending {
  WorkloadRef ref;
  Decimal at;  // nothing if it is only known to be over
  Text outcome;
};

struct HostSpan {
  WorkloadRef ref;
  double from = 0;
  double to = 0;
  HostMeasures<Decimal> readings;
};

// Where a workload's processes are to be found.
struct Scope {
  struct Root {
    std::int64_t pid = 0;
    std::string run;

    bool operator==(const Root&) const = default;
  };

  WorkloadRef ref;
  std::vector<std::string> cgroups;  // folders that hold it and nothing else
  std::vector<Root> roots;           // for want of those: processes, with their descendants
};

// What a scheduler or a runtime had to say.
struct News {
  std::vector<Sighting> sightings;
  std::vector<Ending> endings;
  std::vector<Scope> scopes;
  Text problem;  // why it may not be all

  [[nodiscard]] bool is_empty() const { return sightings.empty() && endings.empty(); }
};

// The counters run from any start.
struct HostCounters {
  Decimal cpu_s;
  Decimal rss_mib;
  Decimal read_bytes;
  Decimal written_bytes;
  Decimal io_stall_s;
};

struct NodeCounters {
  struct Disk {
    std::string name;
    double busy_s = 0;
    double bytes = 0;
  };

  Decimal cpu_ticks;
  Decimal io_wait_ticks;
  std::vector<Disk> disks;
};

struct GpuCounters {
  std::string uuid;
  double at = 0;
  Number energy_mj;
  Number nvlink_kib;
};

// Where the counters stood at the end of what has been accounted for.
struct MeterReading {
  double at = 0;
  Text boot_id;
  std::vector<GpuCounters> gpus;
};

// All that a new agent needs to carry on.
struct Checkpoint {
  std::optional<MeterReading> meter;
  std::vector<JobRecord> records;
};

}  // namespace gpuward
