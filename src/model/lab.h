#pragma once

#include <string>
#include <vector>

#include "model/gpu.h"

// Who owns what on a shared server. This is what lab.db holds.

namespace gpuward::lab {

// An account, or a Unix group as "%name". Both name and number must match, since either can be given out again.
struct Member {
  std::string name;
  Number uid;

  bool operator==(const Member&) const = default;
};

struct FolderRule {
  std::string path;  // with no link in it
  bool read_only = false;

  bool operator==(const FolderRule&) const = default;
};

struct PortRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  bool operator==(const PortRange&) const = default;
};

struct Allowance {
  std::vector<FolderRule> folders;
  std::vector<PortRange> ports;
  std::vector<std::string> images;  // patterns
};

// A GPU, which covers its MIG devices, or one MIG device.
struct Share {
  std::string uuid;
  std::string gpu;  // the UUID of the whole GPU

  bool operator==(const Share&) const = default;
  [[nodiscard]] bool covers(const Share& other) const { return uuid == other.uuid || uuid == other.gpu; }
  [[nodiscard]] bool overlaps(const Share& other) const { return covers(other) || other.covers(*this); }
};

struct Group {
  std::string name;
  Member pi;
  std::vector<Member> members;
  std::vector<Share> shares;
  Allowance allowance;
  Text network;  // a Docker network of its own
};

struct FolderMount {
  std::string source;
  std::string target;
  bool read_only = false;
};

// That a container is a group's. Labels and names prove nothing: an image can carry any label.
struct Claim {
  std::string token;  // random; written before the container is made, so that one made before a crash is found again
  Text id;            // nothing until then
  std::string group;
  std::string name;  // within the group
  std::string made_by;
  std::int64_t made_at = 0;
  bool is_adopted = false;
  std::vector<Share> shares;         // as of its last admission
  std::vector<FolderMount> folders;  // of one that was not adopted, in the order of their pins
  std::vector<std::string> volumes;  // of one that was
  std::vector<std::int64_t> host_ports;
  bool removes_itself = false;
  Text desktop;  // its resolution
  bool restarts = false;
  bool should_run = false;  // only kept for one that restarts
  Number restarted_at;
  Text restart_problem;
  Number missing_since;  // from Docker's list

  [[nodiscard]] std::string full_name() const { return group + '.' + name; }
};

struct Lab {
  std::vector<Group> groups;
  std::vector<Claim> claims;
};

// As the kernel and the name service know whoever is at the other end of the socket.
struct Caller {
  std::int64_t uid = 0;
  std::string name;
  std::vector<std::string> unix_groups;

  [[nodiscard]] bool is_administrator() const { return uid == 0; }
};

// Work on a GPU that its owner is not doing.
struct Trespass {
  std::string gpu;
  std::string who;  // "user alice", "container web"
  Text owner;
  std::int64_t pid = 0;
};

// What the agent knows of the lab.
struct Survey {
  struct Holdings {
    std::string group;
    std::vector<Share> shares;
  };

  std::vector<Holdings> groups;
  std::vector<Trespass> trespasses;
  Text problem;
};

}  // namespace gpuward::lab
