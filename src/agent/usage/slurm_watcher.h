#pragma once

#include <functional>

#include "agent/job.h"
#include "agent/usage/slurm_inquiry.h"
#include "slurm/node_jobs.h"

namespace gpuward {

// Decides when to ask Slurm's controller about a job: when the node shows that it has begun or ended, and otherwise
// hardly at all.
class SlurmWatcher {
 public:
  // `on_news` is called after each inquiry.
  SlurmWatcher(EventLoop& loop, const Site& site, const std::vector<Gpu>& gpus, const Ledger& ledger,
               std::function<void(const News&)> on_news);

  void start() { poll_timer_.start(Seconds(0)); }
  void note_steps(std::vector<LocalStep> steps);
  void ask_about(const std::string& job);
  void ask_about_unless_known(const std::string& job);

  [[nodiscard]] const Text& spool_folder() const { return spool_folder_; }
  [[nodiscard]] bool is_busy() const { return job_.is_busy(); }

 private:
  void poll();
  void await_outcomes(const std::vector<Sighting>& sightings);
  void inquire_if_due();
  void ask_for_outcomes();
  void end_inquiry(const Result<Job::End>& end);
  [[nodiscard]] const JobRecord* find_running(const std::string& job) const;

  const Site& site_;
  const std::vector<Gpu>& gpus_;
  const Ledger& ledger_;
  std::function<void(const News&)> on_news_;
  Job job_;
  Timer poll_timer_;
  Timer outcome_timer_;

  SlurmQuestions questions_;
  std::set<std::string> being_asked_;
  std::set<std::string> completing_;  // Slurm does not show yet how these ended
  std::vector<LocalStep> steps_;
  Text spool_folder_;
  bool has_slurm_ = false;
  bool has_failed_ = false;  // nothing more is asked until the next poll
};

}  // namespace gpuward
