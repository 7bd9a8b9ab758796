#pragma once

#include <list>

#include "hub/analyst.h"
#include "hub/herald.h"
#include "hub/keyring.h"
#include "hub/service.h"
#include "hub/upkeep.h"
#include "net/http.h"

namespace gpuward::fleet {

// Wires the database to the fleet in memory, and that to the analyses, the notifications and the open pages.
class Hub {
 public:
  Hub(EventLoop& loop, HubSettings settings);

  Result<void> start();

  // From a node that reports to this hub.
  void hear(const std::string& node, std::int64_t serial, Pulse pulse);
  void on_records_stored();

  [[nodiscard]] Overview overview() const;
  [[nodiscard]] std::string cursor() const;
  void await_change(HttpResponse::Reply reply);

  [[nodiscard]] const HubSettings& settings() const { return settings_; }
  [[nodiscard]] const Keyring& keyring() const { return keyring_; }
  [[nodiscard]] const LiveFleet& fleet() const { return fleet_; }
  [[nodiscard]] const FleetPeers& peers() const { return analyst_.peers(); }
  [[nodiscard]] DatabaseLink& database() { return database_; }

 private:
  struct Watcher {
    HttpResponse::Reply reply;
    double since = 0;
  };

  HubParts parts(EventLoop& loop) { return {loop, settings_.config, fleet_, database_}; }
  void on_changes(Changes changes);
  void on_pulse(SharedPulse pulse);
  void note_change();
  void answer_watchers(double waiting_since);
  void read_steps();
  void tick();

  HubSettings settings_;
  Keyring keyring_;
  LiveFleet fleet_;
  std::string run_;  // so that no cursor of another hub, or of an earlier run, is taken for the current one
  std::int64_t changes_ = 0;
  std::list<Watcher> watchers_;
  double woke_at_ = 0;
  std::vector<FleetSample> trend_;
  std::vector<NodeStep> steps_;
  bool is_reading_steps_ = false;
  bool steps_are_stale_ = true;
  std::array<std::int64_t, 3> last_tick_{};  // what the pages show that changes with no news
  bool has_started_ = false;
  Timer wake_timer_;
  Timer tick_timer_;
  DatabaseLink database_;
  Analyst analyst_;
  Herald herald_;
  Upkeep upkeep_;
};

}  // namespace gpuward::fleet
