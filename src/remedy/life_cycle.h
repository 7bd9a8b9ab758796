#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/life_cycle.h"
#include "remedy/cap.h"
#include "remedy/scheduler.h"

// The life cycle as a pure state machine. It looks only at the present, and gives an order again for as long as it has
// not taken effect. So a caller that stores the state before it carries out each order may be stopped at any point.

namespace gpuward {

struct Situation {
  double now = 0;
  Text boot_id;
  std::vector<Fault> faults;
  bool health_is_known = true;  // if not, a fault may be there unseen
  bool can_work = true;         // whether the caller can remedy and test now
  NodeState node;
  Number daemon_started_at;  // see Scheduler
  bool is_frozen = false;
  Admission admission;  // matters only in service and while claiming
};

struct Order {
  enum class Kind { drain, relabel, resume, remedy, test };

  Kind kind = Kind::drain;
  Mark mark;  // to drain or relabel with
  Remedy remedy = Remedy::reset_gpu;
  std::int64_t level = 0;
};

struct Decision {
  std::vector<Step> steps;
  std::optional<Order> order;  // with none, there is nothing to do until something changes, or
  Decimal look_again_at;       // until this time
};

Decision advance(LifeCycle& state, const Situation& situation, const RemedyPolicy& policy);

// How a remedy or a test ended. A reboot is `done` once it has been asked for.
struct WorkResult {
  enum class End { done, failed, not_run, called_off };

  End end = End::done;
  std::string detail;
};

// Changes nothing if the node has left that phase in the meantime.
std::vector<Step> conclude_work(LifeCycle& state, const Order& order, const WorkResult& result, double now);

// Those of `faults` that no person has resumed the node in spite of.
std::vector<Fault> unwaived(const LifeCycle& state, std::vector<Fault> faults);

}  // namespace gpuward
