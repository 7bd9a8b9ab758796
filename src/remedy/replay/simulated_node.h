#pragma once

#include <optional>
#include <vector>

#include "remedy/life_cycle.h"
#include "remedy/replay/scenario.h"

namespace gpuward {

// What the nodes of one replay share.
struct SimulatedFleet {
  const Scenario& scenario;
  const Assumptions& assumptions;
  const RemedyPolicy& policy;
  std::int64_t cap = 0;
  std::vector<Fault> class_faults;  // beside scenario.classes
  std::int64_t drained = 0;         // by gpuward, now
  ReplayFigures figures;
};

// Plays all that is around the state machine on one node: its hardware, its jobs, the scheduler, and the people.
class SimulatedNode {
 public:
  explicit SimulatedNode(SimulatedFleet& fleet) : fleet_(fleet) {}

  // Does all that is due by `now`. Then that one of the scenario's faults begins, if one is named.
  void visit(double now, std::optional<std::size_t> beginning = {});

  [[nodiscard]] Decimal next_visit() const;
  [[nodiscard]] bool awaits_the_cap() const { return life_.obstacle == Obstacle::cap; }

 private:
  struct Ailment {
    std::size_t kind = 0;
    bool is_curable = false;
    double until = 0;
  };

  void begin_fault(std::size_t index);
  void add_ailment(const Ailment& ailment);
  bool find_repeat(double share);
  [[nodiscard]] Situation situation() const;
  void settle();
  void run_life_cycle();
  void carry_out(const Order& order);
  void finish_work(const Order& order);
  bool let_a_person_act();
  void resume();

  SimulatedFleet& fleet_;
  double now_ = 0;
  LifeCycle life_;
  NodeState shown_;  // by the scheduler
  std::int64_t boots_ = 0;
  std::vector<Ailment> ailments_;      // the most drastic first
  std::optional<std::size_t> coming_;  // its next fault
  bool coming_was_found_ = false;
  std::optional<Order> work_;
  double work_ends_at_ = 0;
  double jobs_end_at_ = 0;
  Decimal person_comes_at_;
  Decimal look_again_at_;
};

}  // namespace gpuward
