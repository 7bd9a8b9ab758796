#pragma once

#include <functional>
#include <vector>

#include "agent/usage/bookkeeper.h"
#include "agent/usage/census.h"
#include "agent/usage/pod_watcher.h"
#include "agent/usage/slurm_watcher.h"
#include "monitor/monitor.h"

namespace gpuward {

// Feeds the ledger: with the GPUs' samples, the faults, and who is on the node.
class Accountant {
 public:
  // `status` is the agent's own, which it keeps up to date.
  Accountant(EventLoop& loop, Site site, const AgentStatus& status);

  void start();
  void stop() { bookkeeper_.save_here(); }

  void on_verdict(const std::vector<Change>& changes, bool has_new_round);

  // From Slurm's epilog, which may be the first word of a short job.
  void on_end_of_job(const std::string& job);

  // Calls `done` once the records on the disk are as fresh as they can be made in a few seconds.
  void bring_up_to_date(std::function<void()> done);
  void answer(JobQuery query, Bookkeeper::Answer reply);

  [[nodiscard]] std::vector<Holding> holdings() const { return ledger_.holdings(precise_time_now()); }
  [[nodiscard]] std::map<std::string, std::string> sole_holders() const;  // the workload on each GPU, by UUID

  [[nodiscard]] const lab::Survey& lab() const { return lab_; }
  void add_to(Observation& observation) const;  // those who use a GPU of a lab that is not theirs

  // Why the records may be behind, or lack a workload.
  [[nodiscard]] Text problem() const;

 private:
  void open_ledger(Checkpoint checkpoint);
  void add_round();
  void confirm_pods_at_work();
  void census_soon(Seconds least_gap);
  [[nodiscard]] bool needs_a_look_at_processes() const;
  void start_census();
  void end_census(const Result<Job::End>& end);
  void take(const Census& census);
  void take(const PodSurvey& survey);
  void take(const News& news, Text& problem, std::string_view source);
  void take(HostLook look, double cost_s);
  void release_waiting(bool is_late);

  Site site_;
  const AgentStatus& status_;
  Ledger ledger_{{}, {}, {}};
  BlowFinder blows_;
  Scopes scopes_;
  Bookkeeper bookkeeper_;
  SlurmWatcher slurm_;
  PodWatcher pods_;
  Job census_job_;
  Timer census_timer_;
  Timer patience_timer_;

  DockerMemory docker_;
  lab::Survey lab_;
  std::optional<HostLook> last_look_;
  std::vector<std::function<void()>> awaiting_census_;
  std::vector<std::function<void()>> awaiting_its_end_;
  Text slurm_problem_;
  Text pods_problem_;
  Text census_problem_;
  double round_at_ = steady_seconds();
  Decimal counters_missing_since_;
  double census_at_ = 0;
  double next_look_at_ = 0;
  bool knows_gpus_ = false;
  bool has_new_workloads_ = false;
};

}  // namespace gpuward
