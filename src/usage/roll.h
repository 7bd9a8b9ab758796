#pragma once

#include <map>
#include <vector>

#include "usage/meter.h"

namespace gpuward {

// The records that are open, and which of them a process or a piece of news belongs to.
class Roll {
 public:
  using Records = std::multimap<WorkloadRef, JobRecord>;
  static constexpr std::size_t kMostRecords = 4096;

  struct Owners {
    JobRecord* workload = nullptr;
    JobRecord* step = nullptr;
  };

  explicit Roll(std::vector<JobRecord> records);

  void see(const Sighting& sighting, double now);
  void confirm(const WorkloadRef& ref, double now);
  void end(const Ending& ending);

  // Opens a record for a workload that is known only from its processes. There is none for the last moments of a
  // process whose job has ended.
  Owners owners_of(const Occupant& process, const Slice& slice);

  // Ends, when they were last seen, those of which nothing has been heard for too long. That is less long than slices
  // wait, so none of the time after it has been credited.
  void end_silent(double now);

  // Ends those that are known only from their processes, and that the slice has not shown.
  void end_missing(const Slice& slice);

  // Takes out the records that nothing more can happen to once everything up to `time` is accounted for.
  std::vector<JobRecord> close(double time);

  // Until when it is taken to hold its allocation.
  static double holds_until(const JobRecord& record);

  [[nodiscard]] Records& records() { return records_; }
  [[nodiscard]] const Records& records() const { return records_; }

 private:
  std::vector<JobRecord*> named(const WorkloadRef& ref);
  JobRecord* add(JobRecord record);
  void adopt(JobRecord& record, const Sighting& sighting);
  JobRecord* find_unannounced(const WorkloadRef& ref, const std::string& run);
  JobRecord* note_presence(const Workload& workload, const std::string& run, const Slice& slice);
  JobRecord* step_of(const JobRecord& job, const std::string& step, const Slice& slice);

  Records records_;
};

}  // namespace gpuward
