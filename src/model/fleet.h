#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/uplink.h"

// What hubs store. Times are seconds since 1970.

namespace gpuward::fleet {

// A join token can do nothing else, and an operator can do all that a viewer can.
enum class Role { join, viewer, operator_ };
constexpr auto names_of(Role /*unused*/) {
  return std::to_array<std::string_view>({"join", "viewer", "operator"});
}

struct Token {
  std::string name;
  Role role = Role::viewer;
  std::string hash;  // of the secret, which is never stored
  std::int64_t created_at = 0;
  Number expires_at;
  Text nodes;             // a join token's pattern of the names that may use it
  bool replaces = false;  // and whether a node that has lost its credential may join again
  bool is_revoked = false;
};

// A revoked node's name cannot join until it is forgotten.
enum class Standing { joined, revoked, forgotten };
constexpr auto names_of(Standing /*unused*/) {
  return std::to_array<std::string_view>({"joined", "revoked", "forgotten"});
}

struct Member {
  std::string name;
  Standing standing = Standing::joined;
  std::string credential_hash;
  std::int64_t joined_at = 0;
  std::int64_t serial = 0;  // of its last report that was stored
  Number heard_at;          // kept only to the nearest few minutes
  std::string profile_digest;
  std::shared_ptr<const NodeProfile> profile;  // without its incidents; never null
};

// That a target has been told of an incident.
struct Telling {
  std::string target;
  Severity severity = Severity::warning;
};

// An incident that a node reported, or that the hub found.
struct FleetIncident {
  std::int64_t id = 0;
  Text node;                       // nothing for one of many nodes
  std::vector<std::string> nodes;  // those, or the first 1,000 of them
  bool is_found_by_hub = false;
  Finding finding;
  std::int64_t opened_at = 0;
  Number cleared_at;
  Text cleared_by;
  Number part_of;  // the incident of many nodes that stands for it
  Number silenced_until;

  // Never shown.
  std::string key;         // the same for as long as it is the same incident
  double received_at = 0;  // by the hub's clock
  std::vector<Telling> told;
  bool is_settled = false;  // cleared, and nobody is owed word of it
};

// What an analysis of the fleet sees now. It opens an incident, or keeps the one with its key open.
struct FleetFinding {
  std::string key;
  Text node;
  std::vector<std::string> nodes;
  Finding finding;
  std::vector<std::int64_t> parts;  // the incidents that it stands for
};

// Keeps a node's incidents, or one incident, from those that need attention and from notifications.
struct Silence {
  std::int64_t id = 0;
  Text node;
  Number incident;
  std::int64_t until = 0;
  std::string reason;
  std::string by;
  std::int64_t made_at = 0;
};

struct AuditEntry {
  std::int64_t id = 0;
  std::int64_t at = 0;
  std::string who;
  Text from;         // an address
  std::string what;  // "drain", "silence", "token-add", "join", ...
  std::string subject;
  std::string detail;
};

// A notification that waits to be delivered.
struct HubNotice {
  std::int64_t id = 0;
  std::string target;
  std::string body;
  std::int64_t made_at = 0;
};

// A GPU's time in one node.
struct Stay {
  std::string node;
  GpuProfile gpu;
  std::int64_t arrived_at = 0;
  Number left_at;
};

struct NodeStep {
  std::string node;
  Step step;
};

struct NodeTest {
  std::string node;
  TestRun run;
};

// A pulse on its way from the hub that heard it to the others.
struct SharedPulse {
  std::string node;
  std::int64_t serial = 0;
  double at = 0;
  Pulse pulse;
};

// Every row that has changed since some revision, as it is now.
struct Changes {
  std::int64_t revision = 0;
  // It takes the place of all that was known. It then leaves out revoked tokens, forgotten members, settled incidents,
  // silences that have ended and orders that have.
  bool is_whole = false;
  std::vector<Token> tokens;
  std::vector<Member> members;
  std::vector<FleetIncident> incidents;
  std::vector<Silence> silences;
  std::vector<Order> orders;
};

}  // namespace gpuward::fleet
