#pragma once

#include <span>

#include "demo/node.h"

namespace gpuward::demo {

// Takes one node through the life cycle: carries out what `advance` decides, and what operators ask.
class Upkeep {
 public:
  // `shown` is the node's entry in `fleet`, the simulated scheduler's table.
  Upkeep(Node& node, NodeState& shown, std::span<const NodeState> fleet);

  void take_turn(Clock now);
  fleet::OrderResult obey(const fleet::Order& order, Clock now);

  // Whether its next step waits only for time to pass.
  [[nodiscard]] bool is_under_way() const { return life_.phase != Phase::in_service && life_.phase != Phase::held; }

 private:
  struct Work {
    Order order;
    Clock began;
  };

  [[nodiscard]] Situation situation(Clock now) const;
  void carry_out(const Order& order, Clock now);
  void finish(const Work& work, Clock now);
  fleet::OrderResult test_and_leave_drained(std::int64_t id, std::int64_t level, Clock now);
  void set_mark(std::optional<Mark> mark, Clock now);
  void tell(std::vector<Step> steps, Clock now);

  Node* node_;
  NodeState* shown_;
  std::span<const NodeState> fleet_;
  LifeCycle life_;
  std::optional<Work> work_;
  double last_step_at_ = 0;
};

}  // namespace gpuward::demo
