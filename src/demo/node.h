#pragma once

#include <deque>
#include <map>
#include <set>

#include "demo/clock.h"
#include "demo/hardware.h"
#include "model/uplink.h"
#include "monitor/monitor.h"
#include "remedy/life_cycle.h"
#include "usage/ledger.h"

namespace gpuward::demo {

// A job's part on one node.
struct Task {
  const JobKind* kind = nullptr;
  Workload workload;
  std::vector<std::size_t> gpus;
  std::int64_t number = 0;
};

// Simulated hardware under the agent's own monitor and ledger.
class Node {
 public:
  Node(std::string name, const GpuModel& model);

  // Takes readings, judges them and accounts for them. A second look at the same moment does nothing.
  void look(Clock now);
  // The script has touched it, so it is to be looked at often for a while, even in the past.
  void stir(Clock now) { stirred_until_ = now.steady + kMinute; }
  [[nodiscard]] bool is_stirred(Clock now) const { return now.steady <= stirred_until_; }

  void start_task(Task task, Clock now);
  void end_task(std::int64_t number, std::string_view outcome, Clock now);
  [[nodiscard]] const Task* task_on(std::size_t gpu) const;
  [[nodiscard]] bool is_busy() const { return !tasks_.empty(); }

  void reset_gpus(const std::vector<std::string>& uuids);  // all, if none is named
  WorkResult test(std::int64_t level, double seconds, Clock now);

  // Adds to the outbox the jobs that run, and those that have ended but are still open in the ledger.
  void tell_of_jobs(Clock now);

  [[nodiscard]] const std::string& name() const { return hardware.host(); }
  [[nodiscard]] const AgentStatus& status() const { return status_; }
  fleet::NodeProfile profile();
  [[nodiscard]] std::vector<fleet::GpuPulse> pulses(Clock now) const;

  Hardware hardware;
  std::optional<LifeCycleStatus> life_cycle;  // nothing for a lab's server, which has no scheduler
  std::optional<Drain> drain;
  std::vector<fleet::LabGroup> lab;
  std::deque<fleet::Record> outbox;
  bool is_rebooting = false;
  bool is_cut_off = false;

 private:
  [[nodiscard]] Snapshot snapshot() const;
  [[nodiscard]] std::vector<Demand> demands(double steady) const;
  void account(const std::vector<Change>& changes, Clock now);

  Monitor monitor_{{}};
  Ledger ledger_;
  BlowFinder blow_finder_;
  TestRecord tests_;
  AgentStatus status_;
  std::map<std::int64_t, Task> tasks_;
  std::vector<fleet::GpuProfile> told_gpus_;
  std::set<std::string> told_ends_;  // jobs that the ledger has yet to close
  std::optional<Clock> last_look_;
  double stirred_until_ = -kPast;
  double jobs_due_at_ = 0;
};

}  // namespace gpuward::demo
