#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/container_reach.h"
#include "model/lab.h"
#include "model/verdict.h"

// What `gpuward lab` and its service say to each other. The service trusts none of a request.

namespace gpuward::lab {

// clang-format off
enum class Verb {
  unread, status, groups, ps, desktop,  // these change nothing
  group_add, group_set, group_remove, grant, revoke, allow, disallow, adopt, member_add, member_remove,
  create, rm, start, stop, restart, attach, exec, logs, copy_in, copy_out
};
constexpr auto names_of(Verb /*unused*/) {
  return std::to_array<std::string_view>({
      "unread", "status", "groups", "ps", "desktop",
      "group-add", "group-set", "group-remove", "grant", "revoke", "allow", "disallow", "adopt", "member-add",
      "member-remove", "create", "rm", "start", "stop", "restart", "attach", "exec", "logs", "copy-in", "copy-out"});
}
// clang-format on

// The options of `lab create`, as they were typed.
struct Order {
  std::string image;
  std::string gpus;
  std::string shm_size;
  std::vector<std::string> volumes;
  std::vector<std::string> ports;
  std::string network;
  std::string entrypoint;
  std::string restart;
  std::string resolution;
  std::vector<std::string> escapes;
  bool desktop = false;
  bool pull = false;
  bool no_start = false;
  bool no_tty = false;
};

// A command in a container.
struct Process {
  std::vector<std::string> command;
  std::vector<std::string> environment;
  std::string user;
  std::string workdir;
};

struct TerminalSize {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

struct SessionOptions {
  bool tty = false;
  bool stdin_open = false;
  std::optional<TerminalSize> size;
  std::string detach_keys;
};

struct LogOptions {
  bool follow = false;
  bool timestamps = false;
  Number tail;
  Decimal since;
};

struct CopyOptions {
  std::string path;  // in the container
  Text source_name;  // of what is copied in; "." for a folder's contents; nothing for an archive of the caller's
  bool source_is_folder = false;
  bool follow_link = false;
};

struct Request {
  Verb verb = Verb::unread;
  bool dry_run = false;
  bool force = false;
  std::string group;
  std::vector<std::string> names;  // of containers, GPUs or members

  std::string pi;
  std::string network;
  bool create_accounts = false;
  Number count;
  std::string profile;
  std::vector<std::string> folders;
  std::vector<std::string> ports;
  std::vector<std::string> images;
  std::string new_name;
  Number stop_seconds;

  Order order;
  Process process;
  std::optional<SessionOptions> session;
  LogOptions logs;
  CopyOptions copy;
};

enum class Rule {
  none,
  usage,
  administrator,
  pi,
  member,
  grant,
  one_owner,
  in_use,
  folder,
  port,
  image,
  isolation,
  limit
};
constexpr auto names_of(Rule /*unused*/) {
  return std::to_array<std::string_view>({"none", "usage", "administrator-only", "pi-only", "members-only",
                                          "granted-gpus", "one-owner", "in-use", "allowed-folders", "allowed-ports",
                                          "allowed-images", "isolation", "limit"});
}

// Why something was not done. With no rule, it was allowed and failed.
struct Denial {
  Denial() = default;
  Denial(Error error) : message(std::move(error.message)) {}  // NOLINT(google-explicit-constructor): fail() gives one
  Denial(Rule its_rule, std::string its_message) : rule(its_rule), message(std::move(its_message)) {}

  Rule rule = Rule::none;
  std::string message;
};

struct ContainerRow {
  std::string id;
  std::string group;
  std::string name;
  std::string image;
  std::string state;   // "running", "exited", "created", ...
  std::string status;  // "Up 2 hours"
  std::vector<std::string> gpus;
  std::vector<PublishedPort> ports;
  std::string made_by;
  std::int64_t made_at = 0;
};

struct GpuRow {
  std::string uuid;
  Text number;  // "3", or "3:1" for a MIG device; nothing for one that is granted and gone
  Text model;
  Text owner;
  std::vector<std::string> containers;  // that run, and are the caller's to see
  std::int64_t other_containers = 0;
  Number utilization_percent;
  Number memory_used_mib;
  Number memory_total_mib;
  std::int64_t processes = 0;
  Verdict health = Verdict::unknown;
  Text finding;
};

struct Desktop {
  std::string container;
  std::string password;
  std::string resolution;
  std::vector<PublishedPort> ports;
};

// Sent when a stream is about to flow.
struct Opening {
  bool tty = false;
  bool takes_input = false;
  bool is_folder = false;
};

struct Answer {
  std::optional<Denial> denial;
  std::vector<std::string> done;  // or, in a dry run, what would be
  std::vector<std::string> warnings;
  std::vector<ContainerRow> containers;
  std::vector<GpuRow> gpus;
  std::vector<Group> groups;
  std::optional<Desktop> desktop;
  Number exit_status;
};

}  // namespace gpuward::lab
