#pragma once

#include <string>
#include <vector>

#include "model/active_test.h"
#include "model/drain.h"
#include "model/memory.h"
#include "model/node_outcome.h"
#include "model/order_kind.h"
#include "model/peers.h"
#include "model/status.h"
#include "model/workload.h"

// What agents and hubs say to each other. Times are seconds since 1970.

namespace gpuward::fleet {

constexpr std::string_view kJoinRoute = "/api/v1/agent/join";
constexpr std::string_view kReportRoute = "/api/v1/agent/report";

constexpr std::size_t kLargestReport = 1 << 20;
constexpr std::size_t kLargestProfile = 128 << 10;
constexpr std::size_t kMostObjects = 20'000;  // JSON objects in one report
constexpr std::size_t kMostRecords = 256;     // in one report
constexpr std::size_t kMostOpenIncidents = 64;
constexpr std::size_t kMostReportedGpus = 72;
constexpr std::size_t kLongestLabel = 256;  // a name, a version, a serial number

// Sent with the join token. The node has made its credential and stored it, so a lost answer costs nothing.
struct Joining {
  std::string node;
  std::string credential;
};

struct GpuProfile {
  Number index;
  Text uuid;
  std::optional<PciAddress> pci;
  Text name;
  Text serial;
  Text vbios;
  Number memory_mib;
  Number nvlinks_up;
  bool is_divided = false;  // into MIG instances
  Verdict verdict = Verdict::unknown;
};

struct LabGroup {
  std::string name;
  std::string pi;
  std::vector<std::string> members;
  std::vector<std::string> gpus;         // UUIDs of those that it has whole
  std::vector<std::string> shared_gpus;  // and of those on which it has a MIG device
};

// What seldom changes. It is sent when it has, and stored.
struct NodeProfile {
  std::string version;
  Text cluster;
  Text driver;
  Verdict verdict = Verdict::unknown;
  std::vector<GpuProfile> gpus;
  std::vector<Incident> incidents;  // the open ones, most severe first; the hub keeps them apart from the rest
  std::vector<Unchecked> unchecked;
  std::optional<LifeCycleStatus> life_cycle;
  std::optional<Drain> drain;  // as the scheduler last showed it
  bool is_paused = false;
  std::vector<OrderKind> allows;
  Text metrics_address;
  bool metrics_use_tls = false;
  std::vector<LabGroup> lab;
  double interval_s = 10;
  std::int64_t dropped_records = 0;  // since the buffer was made, for want of room or because a hub refused them
};

struct GpuPulse {
  PeerSample readings;  // without `at`; none if they are stale
  Text job;             // as people write it; for a pod, what its fellows on other nodes have too
  Text user;
  Flag is_process;  // `job` is only a PID, which means nothing on another node
};

// What changes all the time. It is never stored, and never buffered.
struct Pulse {
  std::string profile_digest;
  std::vector<GpuPulse> gpus;  // beside the profile's
};

struct OrderResult {
  std::int64_t id = 0;
  NodeOutcome::End end = NodeOutcome::End::unknown;
  std::string detail;
};

// One of these is set. Each has a key of its own on its node, so that one which comes twice is stored once.
struct Record {
  std::optional<Incident> incident;  // that has cleared; by its id and when it opened
  std::optional<Step> step;          // by its time and phase
  std::optional<TestRun> test;       // by its start, level and length
  std::optional<JobRecord> job;      // by its kind, id and start; one that runs is sent again as it grows
  std::optional<OrderResult> order;
};

struct Report {
  std::string node;
  std::int64_t serial = 0;  // greater in each, so that one which is sent again is known
  Pulse pulse;
  std::optional<NodeProfile> profile;
  std::vector<Record> records;
};

struct Order {
  std::int64_t id = 0;
  std::string node;
  OrderKind kind = OrderKind::drain;
  Number level;  // of a test
  std::string reason;
  std::string by;
  std::int64_t given_at = 0;
  std::optional<NodeOutcome::End> end;  // nothing while it waits
  Text detail;
  Number ended_at;
};

// With 200, the report's records are stored. With 409 it was taken for a replay, and nothing is.
struct Receipt {
  std::int64_t serial = 0;  // the greatest that the hub has seen
  bool wants_profile = false;
  std::vector<Order> orders;  // each is repeated until its result comes, or it is too old
};

// The body of every refusal.
struct Refusal {
  std::string error;
};

}  // namespace gpuward::fleet
