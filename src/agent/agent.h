#pragma once

#include <functional>
#include <string>

#include "agent/agent_settings.h"
#include "agent/host_watcher.h"
#include "agent/life_cycle/keeper.h"
#include "agent/life_cycle/node_watcher.h"
#include "agent/log_watcher.h"
#include "agent/notifier.h"
#include "agent/sampler.h"
#include "agent/site_checks.h"
#include "agent/test_watcher.h"
#include "agent/uplink/uplink.h"
#include "agent/usage/accountant.h"
#include "monitor/monitor.h"
#include "store/history_store.h"
#include "usage/peers/window.h"

namespace gpuward {

// Wires the sources to the monitor, and the monitor to the store, the notifier, the life cycle and the hubs.
class Agent {
 public:
  Agent(EventLoop& loop, std::string root, AgentSettings settings);

  // `on_ready` is called after the first verdict: when every source has answered, or soon in any case.
  void start(std::function<void()> on_ready);
  void reload(Result<AgentSettings> settings);
  void stop();

  bool pause(std::optional<Seconds> length);  // true once the driver is released
  Result<void> resume();                      // but not while the GPU Operator needs the driver free
  bool accept_baseline();                     // false until the node has been read afresh; ask again
  Result<void> accept_repair(const std::string& uuid);

  [[nodiscard]] const AgentStatus& status();
  [[nodiscard]] const AgentSettings& settings() const { return settings_; }
  [[nodiscard]] Accountant& accountant() { return accountant_; }
  [[nodiscard]] Uplink& uplink() { return uplink_; }
  [[nodiscard]] std::vector<PeerGpu> peers() const { return peers_.recent(steady_seconds()); }

 private:
  void apply_settings();
  void recall();
  bool apply_pauses();
  void on_node_changed(const Text& outside_work);
  void on_log_events(const Signature& latest);
  void judge_soon();
  void judge();
  Observation observe();
  void record(const Outcome& outcome);
  void on_step(const Step& step);
  void save();
  [[nodiscard]] Decimal uptime() const;

  std::string root_;
  AgentSettings settings_;
  Text host_name_;
  Text boot_id_;
  Decimal uptime_at_probe_;
  double probed_at_ = 0;

  HistoryStore store_;
  TestWatcher tests_;
  Monitor monitor_{{}};
  PeerWindow peers_;
  Sampler sampler_;
  HostWatcher host_;
  SiteChecks site_;
  LogWatcher log_;
  Notifier notifier_;
  Keeper keeper_;
  NodeWatcher node_watcher_;

  Timer judge_timer_;
  Timer save_timer_;
  Timer sync_timer_;
  Timer resume_timer_;
  std::function<void()> on_ready_;
  AgentStatus status_;
  Accountant accountant_;
  Uplink uplink_;
  Text storage_problem_;
  Text outside_work_;
  double may_judge_at_ = 0;
  Decimal accept_asked_at_;
  bool has_sampled_ = false;
  bool has_new_round_ = false;
  bool is_asked_to_pause_ = false;
  bool pause_has_an_end_ = false;
};

}  // namespace gpuward
