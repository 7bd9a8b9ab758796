#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/fault_trace.h"
#include "model/life_cycle.h"

namespace gpuward {

// Faults whose label holds `text`, in any case, call for `action`.
struct ActionChoice {
  std::string text;
  Action action = Action::none;
};

// What a trace cannot say. Times are in seconds.
struct Assumptions {
  Number nodes;
  double job_time = 900;
  double reset_time = 120;
  double reboot_time = 900;
  double test_time = 120;
  double deep_test_time = 900;
  double person_time = 4 * 3600;
  double curable_within = 86400;
  double repeat_within = 86400;
  double deep_test_finds = 0.5;
  double person_finds = 0.5;
  std::vector<ActionChoice> actions;
};

// The options, the help, and the text and JSON views all come from these rows.
struct Assumption {
  std::string_view option;
  double Assumptions::*value;
  std::string_view meaning;
  bool is_share = false;
};
inline constexpr auto kAssumptions = std::to_array<Assumption>({
    {"job-time", &Assumptions::job_time, "From a drain to the end of the node's last job"},
    {"reset-time", &Assumptions::reset_time, "A GPU reset"},
    {"reboot-time", &Assumptions::reboot_time, "A reboot, or a site's command"},
    {"test-time", &Assumptions::test_time, "A test of level 1 or 2, which finds no repeat"},
    {"deep-test-time", &Assumptions::deep_test_time, "A test of level 3"},
    {"person-time", &Assumptions::person_time, "Until a person sees to a held node, or to a faulty one in service"},
    {"curable-within", &Assumptions::curable_within, "A reset or reboot cures only faults that really ended this soon"},
    {"repeat-within", &Assumptions::repeat_within, "A fault this soon after the recorded end of the last is a repeat"},
    {"deep-test-finds", &Assumptions::deep_test_finds, "The share of repeats that a level 3 test finds ahead", true},
    {"person-finds", &Assumptions::person_finds, "The same for a person, on a node held as a repeat offender", true},
});

// Those that no option changes.
inline constexpr auto kFixedAssumptions = std::to_array<std::string_view>({
    "Every fault is real, begins when it was recorded, and is seen at once. So a cap can only cost here: the false "
    "alarms that it guards against are not in a trace.",
    "A remedy that cures a fault does it as well as whatever the site did. Any other fault lasts until its recorded "
    "end, and a person resumes a node only when it has none.",
    "A repeat that is found ahead does not happen, and is repaired at once in the time that it really took.",
    "The fleet is one partition. The work that a fault destroys is not counted.",
});

// Faults that the replay treats alike.
struct FaultClass {
  std::string name;
  std::string finding;  // the id that gpuward would give them
  Action action = Action::none;
  std::int64_t faults = 0;
  std::int64_t curable = 0;
};

struct ReplayFigures {
  double hours_out = 0;
  double hours_faulty = 0;  // in service with a fault
  std::int64_t repeats_in_service = 0;
  std::int64_t repeats_while_out = 0;
  std::int64_t repeats_found = 0;
  std::int64_t cap_hits = 0;
  std::int64_t people_needed = 0;
  std::int64_t drains = 0;
  std::int64_t most_drained = 0;  // at once
  std::int64_t resets = 0;
  std::int64_t reboots = 0;
  std::int64_t commands = 0;
  std::int64_t tests = 0;
  std::int64_t deep_tests = 0;
  std::int64_t offenders_held = 0;

  [[nodiscard]] double hours_lost() const { return hours_out + hours_faulty; }
};

struct ReplayedPolicy {
  std::string name;
  RemedyPolicy policy;
  std::int64_t cap = 0;  // in this fleet
  ReplayFigures figures;
};

// What the trace itself shows. An outage is a run of faults that overlap on one node.
struct RecordedFigures {
  struct Streak {
    std::int64_t outages = 0;
    std::int64_t repeated = 0;
  };

  std::int64_t faults = 0;
  std::int64_t unended = 0;
  std::int64_t repeats = 0;
  std::int64_t most_out = 0;
  double hours_out = 0;
  Seconds streak_window{};
  std::array<Streak, 4> streaks{};  // a node's first, second, third and later outages within that window
};

struct Replay {
  TraceFormat format = TraceFormat::events;
  std::int64_t nodes_seen = 0;
  std::int64_t nodes = 0;
  Seconds span{};
  TraceLeftovers left_out;
  RecordedFigures recorded;
  Assumptions assumptions;
  std::vector<FaultClass> classes;
  std::vector<ReplayedPolicy> policies;
};

// As `deep_test_at`, `hold_at` or `cap_nodes`.
constexpr std::int64_t kNever = std::int64_t{1} << 40;

}  // namespace gpuward
