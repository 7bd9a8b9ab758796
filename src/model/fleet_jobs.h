#pragma once

#include <string>
#include <vector>

#include "model/job_report.h"

// Jobs across nodes. Times are seconds since 1970.

namespace gpuward::fleet {

// A job in one line, added up over its nodes.
struct FleetJobRow {
  std::int64_t number = 0;  // the hub's own, which no other job or run has
  Text cluster;
  JobRow job;
  std::int64_t node_count = 0;  // that have told of it
  std::string nodes;            // in Slurm's notation; the first 1,000
  Flag has_failed;              // nothing while it runs, if it was cancelled, or if its end is not known
};

// One node's part of a job.
struct JobPart {
  std::string node;
  JobRow job;
};

// The GPU that held the others back.
struct SlowestGpu {
  std::string node;
  Device device;
  Decimal sm_clock_mhz;
  Decimal others_sm_clock_mhz;  // the median
  Decimal throttled;            // a share of the time
  bool stands_out = false;      // else it is only the last of equals
  std::string summary;
};

// The fault that ended a job.
struct JobFault {
  std::string node;
  Strike strike;
  std::string summary;
};

// Where a device of a whole job's record is.
struct DevicePlace {
  std::string node;
  Text number;  // on that node; nothing if it stands for several that were added up
};

struct FleetJob {
  FleetJobRow row;
  std::vector<JobPart> parts;  // at most 2,000, the most wasteful first
  std::optional<SlowestGpu> slowest_gpu;
  std::optional<JobFault> ended_by;
  std::vector<Diagnosis> diagnoses;
  // All its nodes' records as one. In a very large job each node's devices are added up, so that it has at most 4,096.
  JobRecord record;
  std::vector<DevicePlace> places;  // beside its devices, which on several nodes are numbered through the whole job
};

struct FleetJobList {
  JobGroup total;  // of all that match, whatever the limit
  std::int64_t group_count = 0;
  std::vector<JobGroup> groups;
  std::vector<FleetJobRow> jobs;
};

// One node's part in a job whose end is known.
struct JobEnd {
  std::int64_t job = 0;  // its number
  std::string id;
  std::string user;  // for a pod its namespace, since most run as root
  std::string node;
  double ended_at = 0;
  bool has_failed = false;
};

}  // namespace gpuward::fleet
