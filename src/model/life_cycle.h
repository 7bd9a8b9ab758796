#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/finding.h"

// A node's way out of service and back. Times are seconds since 1970.

namespace gpuward {

enum class Mode { report, drain, full };
constexpr auto names_of(Mode /*unused*/) {
  return std::to_array<std::string_view>({"report", "drain", "full"});
}

// A node is `claiming` from its drain until it knows that it is within the cap.
enum class Phase { in_service, claiming, draining, idle, remedy, testing, returning, held };
constexpr auto names_of(Phase /*unused*/) {
  return std::to_array<std::string_view>(
      {"in-service", "claiming", "draining", "idle", "remedy", "testing", "returning", "held"});
}

// In the order in which they are tried.
enum class Remedy { command, reset_gpu, reset_all, reboot };
constexpr auto names_of(Remedy /*unused*/) {
  return std::to_array<std::string_view>({"command", "reset-gpu", "reset-all", "reboot"});
}

// Why gpuward does not act on a fault.
enum class Obstacle { none, mode, frozen, cap, someone_else };
constexpr auto names_of(Obstacle /*unused*/) {
  return std::to_array<std::string_view>({"none", "mode", "frozen", "cap", "someone-else"});
}

// A critical finding, as far as the life cycle needs it.
struct Fault {
  std::string id;
  Text code;
  std::string device;             // in a word, such as "GPU3"; empty for the node as a whole
  std::string key;                // the same for as long as it is the same fault
  std::vector<std::string> gpus;  // the UUIDs of those that it affects
  Action action = Action::none;
  Decimal logged_at;  // the uptime of its last log line
  std::int64_t test_level = 1;
  bool clears_by_test = false;  // it is a test's own finding
  bool is_over = false;         // in LifeCycle::faults: it has cleared, or its boot has ended

  bool operator==(const Fault&) const = default;
};

struct RemedyCommand {
  std::vector<std::string> findings;  // it is for these ids, and for
  std::vector<Action> actions;        // these actions
  std::vector<std::string> arguments;
  Seconds timeout{1800};
};

// docs/replay.md gives the reasons for the cap and for the handling of repeats.
struct RemedyPolicy {
  Mode mode = Mode::report;
  std::int64_t cap_nodes = 40;  // in the cluster
  double cap_share = 0.1;       // of each partition
  std::vector<Remedy> allowed{Remedy::reset_gpu, Remedy::reset_all, Remedy::reboot};
  std::vector<RemedyCommand> commands;

  // Counting this one, the drain at which a node gets the deepest test, and at which it is held.
  Seconds repeat_window{7 * 86400};
  std::int64_t deep_test_at = 2;
  std::int64_t hold_at = 3;

  Seconds stable_for{60};  // a fault that goes by itself must stay away this long
  Seconds settle{120};     // for a finding to clear after a remedy or a test
  Seconds patience{3600};  // for a reboot, or a fault that has no remedy to go
};

// All that must outlive a restart or a reboot.
struct LifeCycle {
  Phase phase = Phase::in_service;
  double since = 0;
  std::string note;  // why it is held
  Obstacle obstacle = Obstacle::none;
  Text boot_id;

  // This time out of service.
  std::vector<Fault> faults;
  double fault_seen_at = 0;
  Number requested_level;  // a person asked for this test
  std::vector<Remedy> tried;
  Decimal remedied_at;  // if the last remedy went through
  Text remedy_boot_id;
  Number daemon_started_at;   // the scheduler's daemon here, as the scheduler last showed it,
  Text daemon_boot_id;        // and the boot in which it first did
  std::int64_t attempts = 0;  // at the remedy or test under way
  bool has_passed = false;
  std::vector<std::string> stopped_services;

  std::vector<double> drained_at;  // the latest times
  std::vector<Fault> waived;       // a person resumed the node in spite of these

  bool operator==(const LifeCycle&) const = default;
};

struct Step {
  std::int64_t id = 0;  // given by the store
  double at = 0;
  Phase phase = Phase::in_service;  // that it led to
  std::string cause;
  bool needs_a_person = false;
};

}  // namespace gpuward
