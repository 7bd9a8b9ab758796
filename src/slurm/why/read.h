#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "slurm/records.h"
#include "slurm/why/cluster.h"

// Slurm's output into a Cluster. JSON and tables are first turned into records with scontrol's keys.

namespace gpuward::why_job {

constexpr std::size_t kMostJobs = 500'000;
constexpr std::size_t kMostNodes = 100'000;
constexpr std::size_t kMostOthers = 200'000;

// Reads any mix of forms, and returns how many records and settings it knew. An error names the place. What could be
// read is kept.
Result<std::size_t> read_output(std::string_view text, std::string_view source, Cluster& cluster);

// The rest is for the readers.

class Intake {
 public:
  Intake(Cluster& cluster, std::string_view source) : cluster_(cluster), source_(source) {}

  void add(const SlurmRecord& record, bool is_row = false);
  void add_setting(std::string_view key, std::string_view value);
  void note_empty_list(SlurmRecord::Kind kind);
  void skip(std::size_t line, std::string_view why);    // one record
  void refuse(std::size_t line, std::string_view why);  // all the rest

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] Result<std::size_t> outcome() const;

 private:
  void add_job(const SlurmRecord& record, Origin origin);
  void add_nodes(const SlurmRecord& record, Origin origin);

  Cluster& cluster_;
  std::string_view source_;
  std::size_t known_ = 0;
  std::size_t expanded_bytes_ = 0;
  std::optional<Error> error_;  // the first
  bool has_failed_ = false;
};

Job job_of(const SlurmRecord& record, Origin origin);
Node node_of(const SlurmRecord& record, Origin origin);
Partition partition_of(const SlurmRecord& record, Origin origin);
Reservation reservation_of(const SlurmRecord& record);
Association association_of(const SlurmRecord& record);
std::vector<Limit> limits_of(const SlurmRecord& record);

// Each takes what it recognises from the front of `text`, which starts at `line`.
bool take_json(std::string_view& text, std::size_t line, Intake& intake);
bool take_table(std::string_view& text, std::size_t line, Intake& intake);

}  // namespace gpuward::why_job
