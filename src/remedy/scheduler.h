#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"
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

  // A closer look than `is_busy`, which can miss suspended work.
  virtual Result<bool> has_work(const std::string& name) = 0;

  // When the scheduler's own daemon on the node started. After a reboot the old time stands until the new one reports.
  virtual Result<Number> daemon_started_at(const std::string& name) = 0;

  // Each overwrites what is there, so read first.
  virtual Result<void> drain(const std::string& name, const Mark& mark) = 0;
  virtual Result<void> relabel(const std::string& name, const Mark& mark) = 0;  // drains nothing
  virtual Result<void> resume(const NodeState& node) = 0;
  virtual Result<void> reboot(const std::string& name) = 0;  // once it is idle; it comes back drained

  virtual Result<bool> is_frozen() = 0;
  virtual Result<void> set_frozen(bool frozen) = 0;
};

}  // namespace gpuward
