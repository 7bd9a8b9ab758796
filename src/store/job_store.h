#pragma once

#include <span>
#include <string>

#include "base/time.h"
#include "model/census.h"
#include "model/job_report.h"
#include "store/bookmark.h"
#include "store/sqlite.h"

namespace gpuward {

// The workloads' records, in a file that only its owner can read. Each call opens and closes it, so a process may fork
// between calls; and a reader, however slow, never holds up the writer.
class JobStore {
 public:
  struct Retention {
    Seconds age;
    std::int64_t mib = 0;
  };

  explicit JobStore(const std::string& state_dir) : path_(state_dir + "/jobs.db") {}

  [[nodiscard]] const std::string& path() const { return path_; }

  // These two set a damaged file aside, and fail; the next call begins a new one.
  [[nodiscard]] Result<Checkpoint> load() const;
  // One transaction, in which `open` takes the place of the checkpoint before it.
  [[nodiscard]] Result<void> save(const Checkpoint& open, std::span<const JobRecord> closed, Retention retention) const;

  // With a sink, the rows of a list go to it, and not into the answer.
  [[nodiscard]] Result<JobAnswer> answer(const JobQuery& query, const JobRowSink& sink = {}) const;

  // Whole records, without those of steps: the final ones in the order in which they closed, and the rest.
  [[nodiscard]] Result<Page<JobRecord>> read_closed_after(Bookmark after, std::int64_t most) const;
  [[nodiscard]] Result<std::vector<JobRecord>> read_open() const;

 private:
  [[nodiscard]] Result<void> use(bool writes, const std::function<void(Database&)>& work) const;

  std::string path_;
};

}  // namespace gpuward
