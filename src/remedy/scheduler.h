#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/life_cycle.h"
#include "model/verdict.h"
#include "remedy/mark.h"

namespace gpuward {

// A node as its scheduler sees it.
struct NodeState {
  std::string name;
  std::vector<std::string> partitions;
  std::string state;    // in the scheduler's words
  bool is_out = false;  // drained or down, by anyone
  bool is_down = false;
  bool is_only_down = false;  // and not drained, so that the scheduler may return it unasked
  bool is_busy = false;
  bool is_rebooting = false;
  std::string reason;
  std::optional<Mark> mark;  // if the drain is gpuward's
  Number out_since;

  // On Kubernetes.
  enum class Returner { unknown, person, program };
  Returner returned_by = Returner::unknown;  // if gpuward had it out
  Text outside_work;                         // another program needs its driver free, in these words
  Text outside_hold;                         // or needs it to stay out
  bool has_driver_container = false;
  bool offers_gpus = true;
  Text boot_to_end;  // its own agent is to bring about a reboot
};

struct Admission {
  enum class Answer { yes, wait, no };

  Answer answer = Answer::yes;
  std::string why_not;
};

// Without eviction, services that use no GPU are not waited for: they would never end.
struct Clearing {
  bool evicts = false;
  bool is_automatic = false;
  bool dry_run = false;
};

// The work on a node, in words.
struct Remaining {
  std::string awaited;  // empty once the node is idle
  std::string staying;
  bool is_blocked = false;  // something will not be evicted
};

// What may be left over from an earlier drain.
struct Tidying {
  bool place = false;     // under the cap
  bool services = false;  // that were stopped for a reset
};

struct HealthNote {
  Verdict verdict = Verdict::unknown;
  std::string id;  // of the worst finding, or the verdict's name
  std::string text;

  bool operator==(const HealthNote&) const = default;
};

// These calls block, each for a bounded time.
class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler(Scheduler&&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  Scheduler& operator=(Scheduler&&) = delete;
  virtual ~Scheduler() = default;

  virtual Result<NodeState> read_node(const std::string& name) = 0;
  virtual Result<std::vector<NodeState>> read_fleet() = 0;
  virtual Result<std::vector<NodeState>> select(const std::string& labels) = 0;

  // Whether the cap has room for the node's drain. A yes may take up that room, and `node` may be brought up to date.
  virtual Result<Admission> ask_cap(NodeState& node, const RemedyPolicy& limits, double now) = 0;

  // A closer look than `is_busy`, which can miss suspended work. It does not wait.
  virtual Result<Remaining> clear_out(const NodeState& node, const Clearing& how) = 0;

  // Stands for the start of the scheduler's own daemon on the node. After a reboot the old value stays until the new
  // daemon reports.
  virtual Result<Number> daemon_started_at(const std::string& name) = 0;

  // Each overwrites what is there, so read first.
  virtual Result<void> drain(const std::string& name, const Mark& mark) = 0;
  virtual Result<void> relabel(const std::string& name, const Mark& mark) = 0;  // drains nothing
  virtual Result<void> resume(const NodeState& node) = 0;
  virtual Result<void> reboot(const std::string& name) = 0;  // once it is idle; it comes back drained

  virtual Result<bool> is_frozen() = 0;
  virtual Result<void> set_frozen(bool frozen) = 0;

  // For a scheduler that has a place for them, about the node that was last read.
  virtual Result<void> publish(const HealthNote& /*note*/) { return {}; }
  virtual Result<void> announce(const std::string& /*name*/, const Step& /*step*/) { return {}; }
  virtual Result<void> tidy(const NodeState& /*node*/, const Tidying& /*what*/) { return {}; }
};

}  // namespace gpuward
