#pragma once

#include <deque>
#include <functional>

#include "agent/job.h"
#include "config/jobs_config.h"
#include "store/job_store.h"
#include "usage/ledger.h"

namespace gpuward {

// Writes the ledger to the disk, and answers users' queries from there. Both are done in child processes.
class Bookkeeper {
 public:
  using Answer = std::function<void(Result<std::string> json)>;

  // `on_late_load` gets the checkpoint, if that could not be read at first.
  Bookkeeper(EventLoop& loop, const std::string& state_dir, const JobsConfig& config, Ledger& ledger,
             std::function<void(Checkpoint)> on_late_load);

  Checkpoint load();
  void save_by(Seconds delay);
  void save_then(std::function<void()> done);  // called once, whether it worked or not
  void save_here();                            // without a child, for an agent that is stopping

  // `problem` goes into the answer.
  void answer(JobQuery query, Text problem, Answer reply);

  [[nodiscard]] const Text& problem() const { return problem_; }

 private:
  struct Waiting {
    JobQuery query;
    Text problem;
    Answer reply;
  };

  void start_save();
  [[nodiscard]] Result<void> write() const;
  void note_problem(Text problem);
  void start_query();

  std::string state_dir_;
  JobStore store_;
  const JobsConfig& config_;
  Ledger& ledger_;
  std::function<void(Checkpoint)> on_late_load_;
  Job save_job_;
  Job query_job_;
  Timer save_timer_;
  Timer query_timer_;
  std::vector<JobRecord> closed_;  // and not yet stored
  std::vector<std::function<void()>> after_save_;
  std::deque<Waiting> queries_;
  Text problem_;
  double saved_at_ = 0;
  bool has_loaded_ = false;
};

}  // namespace gpuward
