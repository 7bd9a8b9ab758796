#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/fleet_jobs.h"

// The requests and answers of the hub's API. Fields may be added, and never changed. Times are seconds since 1970, and
// shares run from 0 to 1.

namespace gpuward::fleet {

struct Session {
  std::string name;
  Role role = Role::viewer;
  bool needs_token = true;  // false while the hub has no user's token
  bool is_simulated = false;
  std::string version;
};

struct VerdictCounts {
  std::int64_t healthy = 0;
  std::int64_t warn = 0;
  std::int64_t drain = 0;
  std::int64_t unknown = 0;
};

// A node in one line. A silent one is unknown, and has no readings.
struct NodeRow {
  std::string name;
  Text cluster;
  Verdict verdict = Verdict::unknown;
  bool is_silent = false;
  Standing standing = Standing::joined;
  Decimal heard_at;
  std::optional<LifeCycleStatus> life_cycle;
  std::optional<Drain> drain;
  std::int64_t gpus = 0;
  Text model;
  Text driver;
  Decimal utilization;    // the mean
  Decimal power_w;        // the sum
  Decimal temperature_c;  // the highest
  std::int64_t open_incidents = 0;
  Text headline;  // the summary of the worst
};

// An open incident, and who must move next.
struct Attention {
  FleetIncident incident;
  bool needs_a_person = true;  // else gpuward is dealing with it
  std::string next_action;
  Text progress;  // what gpuward has done about it, in words
  std::optional<OrderKind> suggested_order;
  std::int64_t parts = 0;
};

// The fleet's readings added up, at one moment.
struct FleetSample {
  double at = 0;
  Decimal utilization;
  Decimal power_w;
  std::int64_t held_gpus = 0;
  std::int64_t idle_held_gpus = 0;
};

struct Overview {
  double now = 0;
  std::string cursor;  // for /changes
  bool is_simulated = false;
  Text problem;  // why what it shows may be behind
  VerdictCounts nodes;
  VerdictCounts gpus;
  std::int64_t nodes_out_of_service = 0;
  FleetSample use;
  std::vector<FleetSample> trend;    // the last hour, oldest first
  std::int64_t attention_count = 0;  // without the silenced, and the parts of others
  std::int64_t silenced_count = 0;
  std::vector<Attention> attention;  // the first 100: the most severe, then what needs a person, then the newest
  std::vector<NodeStep> steps;       // the last 20 in any node's life cycle, newest first
};

struct Cursor {
  std::string cursor;
};

enum class MapMeasure { health, utilization, power, temperature };
constexpr auto names_of(MapMeasure /*unused*/) {
  return std::to_array<std::string_view>({"health", "utilization", "power", "temperature"});
}

struct MapNode {
  std::string name;
  Verdict verdict = Verdict::unknown;
  bool is_out = false;         // of service
  std::string health;          // the first letter of each GPU's verdict
  std::vector<Number> values;  // of each GPU: percent, watts or degrees Celsius; none for health
};

struct FleetMap {
  MapMeasure measure = MapMeasure::health;
  std::int64_t full_scale = 0;
  std::vector<MapNode> nodes;  // by name, with numbers in order
};

struct NodeList {
  std::int64_t total = 0;
  std::vector<NodeRow> nodes;  // the worst first
};

struct GpuState {
  GpuProfile gpu;
  GpuPulse now;
  Text lab_group;
};

struct NodeDetail {
  NodeRow row;
  std::string agent_version;
  std::int64_t joined_at = 0;
  bool is_paused = false;
  std::int64_t dropped_records = 0;
  std::vector<OrderKind> allows;
  std::vector<GpuState> gpus;
  std::vector<Unchecked> unchecked;
  std::vector<Attention> attention;  // all that are open
  std::vector<Silence> silences;
  // From the database, newest first.
  std::vector<FleetIncident> incidents;
  std::vector<NodeStep> steps;
  std::vector<NodeTest> tests;
  std::vector<Order> orders;
  std::vector<Stay> stays;
  Text problem;  // why those are missing
};

// Each list is beside NodeSamples::times.
struct GpuSeries {
  Number index;
  Text uuid;
  std::vector<Reading> utilization;
  std::vector<Reading> sm_activity;
  std::vector<Reading> memory_mib;
  std::vector<Reading> power_w;
  std::vector<Reading> temperature_c;
  std::vector<Reading> sm_clock_mhz;
  std::vector<Reading> nvlink_bytes_per_s;
};

struct NodeSamples {
  std::vector<double> times;
  std::vector<GpuSeries> gpus;
};

// A GPU, wherever it has been. The lists are newest first.
struct GpuDetail {
  GpuState state;
  Text node;  // nothing if it has left the fleet
  Text driver;
  std::vector<Stay> stays;
  std::vector<FleetIncident> incidents;
  std::vector<NodeTest> tests;  // each with only the results that name it
};

struct Ticket {
  std::string subject;
  std::string text;
};

struct IncidentList {
  std::vector<FleetIncident> incidents;  // by id, newest first
};

struct IncidentDetail {
  Attention attention;               // once it has cleared, there is no next action
  std::vector<FleetIncident> parts;  // the first 1,000
  std::vector<NodeStep> steps;       // of its node, in its time
};

struct StepList {
  std::vector<NodeStep> steps;  // newest first
};

struct TestList {
  std::vector<NodeTest> tests;  // newest first
};

struct PeerOutlier {
  std::string node;
  Finding finding;
  std::vector<GpuProfile> gpus;  // to which the finding's positions refer
  Text job;
  std::string measure;
  double value = 0;
  double peers_value = 0;
  std::int64_t peers = 0;
  std::int64_t samples = 0;
};

struct ComparedGroup {
  Text model;
  Text job;
  std::int64_t gpus = 0;
  std::int64_t nodes = 0;
  std::int64_t samples = 0;
  PeerSample typical;
};

struct FleetPeers {
  Decimal as_of;
  std::int64_t gpus = 0;
  std::int64_t nodes = 0;
  std::int64_t compared_gpus = 0;
  std::vector<ComparedGroup> groups;  // the 200 largest
  std::vector<PeerOutlier> outliers;  // at most 1,000
  std::vector<Unchecked> unchecked;
};

struct LabNode {
  std::string node;
  std::vector<LabGroup> groups;
  std::vector<GpuState> gpus;
};

struct LabList {
  std::vector<LabNode> labs;
};

struct SearchHit {
  enum class Kind { node, gpu, incident, job, user };

  Kind kind = Kind::node;
  std::string key;  // a name, a UUID, an incident's id, or a job's number
  std::string title;
  std::string detail;
};
constexpr auto names_of(SearchHit::Kind /*unused*/) {
  return std::to_array<std::string_view>({"node", "gpu", "incident", "job", "user"});
}

struct SearchHits {
  std::vector<SearchHit> hits;
};

struct AuditList {
  std::vector<AuditEntry> entries;  // newest first
};

struct SilenceList {
  std::vector<Silence> silences;
};

struct OrderRequest {
  std::optional<OrderKind> kind;
  Number level;
  std::string reason;
};

// For a node or for an incident.
struct SilenceRequest {
  Text node;
  Number incident;
  std::int64_t seconds = 0;
  std::string reason;
};

}  // namespace gpuward::fleet
