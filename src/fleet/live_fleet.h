#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fleet/trace.h"
#include "model/fleet.h"

namespace gpuward::fleet {

constexpr std::size_t kMostListedNodes = 1000;  // in one incident

// "gpu9" before "gpu10".
struct NaturalOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const;
};

struct LiveNode {
  Member member;
  Decimal heard_at;  // by any hub, since this one started
  std::int64_t serial = 0;
  std::vector<GpuPulse> pulse;    // beside the profile's GPUs, or empty
  std::vector<double> job_since;  // beside those too
  Trace trace;

  [[nodiscard]] const NodeProfile& profile() const { return *member.profile; }
};

// The fleet as it is now: what the database holds that is still current, and the latest readings. Pure.
class LiveFleet {
 public:
  using Nodes = std::map<std::string, LiveNode, NaturalOrder>;

  explicit LiveFleet(Seconds silent_after) : silent_after_(silent_after) {}

  void apply(Changes changes);
  // Readings that go with another profile than the stored one are left out.
  void hear(const std::string& name, std::int64_t serial, Pulse pulse, double at);

  // Forgets the silences that have ended, and follows a clock that has been set back.
  void keep_time(double now);

  [[nodiscard]] const Nodes& nodes() const { return nodes_; }
  [[nodiscard]] const LiveNode* node(std::string_view name) const;
  // Not heard for longer than the hub's limit, and than three of its own intervals.
  [[nodiscard]] bool is_silent(const LiveNode& node, double now) const;
  [[nodiscard]] Seconds patience_with(const LiveNode& node) const;

  // Those that are not settled, and so some that have cleared.
  [[nodiscard]] const std::map<std::int64_t, FleetIncident>& incidents() const { return incidents_; }
  [[nodiscard]] std::vector<const FleetIncident*> open_incidents_of(const std::string& node) const;  // the worst first
  // One of many nodes is also silenced for as long as all of them are.
  [[nodiscard]] Number silenced_until(const FleetIncident& incident, double now) const;

  [[nodiscard]] const std::map<std::int64_t, Silence>& silences() const { return silences_; }  // some may have ended
  [[nodiscard]] std::span<const Order> orders_waiting_for(const std::string& node) const;

 private:
  void apply(Member member);
  void apply(FleetIncident incident);
  void apply(Order order);
  void index_silences();

  Seconds silent_after_;
  Nodes nodes_;
  std::size_t gpus_ = 0;
  std::map<std::int64_t, FleetIncident> incidents_;
  std::map<std::string, std::set<std::int64_t>> open_by_node_;
  std::map<std::int64_t, Silence> silences_;
  std::map<std::string, std::int64_t> nodes_silenced_until_;
  std::map<std::int64_t, std::int64_t> incidents_silenced_until_;
  std::map<std::string, std::vector<Order>> orders_;  // by node, the oldest first
};

}  // namespace gpuward::fleet
