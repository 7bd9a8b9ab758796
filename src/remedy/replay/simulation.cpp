#include "remedy/replay/simulation.h"

#include <queue>

#include "remedy/faults.h"
#include "remedy/replay/simulated_node.h"

namespace gpuward {
namespace {

// By way of a finding, so that it gets the test that the agent would give it.
Fault fault_of(const FaultClass& kind) {
  const Finding finding{
      .id = kind.finding, .severity = Severity::critical, .action = kind.action, .uuid = "GPU", .subject = kind.name};
  Fault fault = faults_in({.findings = {finding}}).at(0);
  fault.key += name_of(kind.action);
  return fault;
}

class Simulation {
 public:
  explicit Simulation(SimulatedFleet& fleet)
      : fleet_(fleet), nodes_(fleet.scenario.nodes, Entry{SimulatedNode(fleet)}) {}

  void run() {
    const std::vector<ScenarioFault>& faults = fleet_.scenario.faults;
    for (std::size_t next = 0; next < faults.size() || !visits_.empty();) {
      const bool fault_is_first = next < faults.size() && (visits_.empty() || faults[next].start < visits_.top().first);
      const auto [now, node] = fault_is_first ? Visit{faults[next].start, faults[next].node} : visits_.top();
      if (fault_is_first) {
        visit(node, now, next++);
      } else {
        visits_.pop();
        if (nodes_[node].visit_at != now) continue;
        nodes_[node].visit_at.reset();
        visit(node, now);
      }
      offer_room(now);
    }
  }

 private:
  using Visit = std::pair<double, std::size_t>;
  struct Entry {
    SimulatedNode node;
    Decimal visit_at;  // others in the queue are out of date
    bool is_queued = false;
  };

  void visit(std::size_t index, double now, std::optional<std::size_t> beginning = {}) {
    Entry& entry = nodes_[index];
    entry.node.visit(now, beginning);
    const Decimal next = entry.node.next_visit();
    if (next && next != entry.visit_at) visits_.emplace(*next, index);
    entry.visit_at = next;
    if (entry.node.awaits_the_cap() && !std::exchange(entry.is_queued, true)) queue_.push(index);
  }

  // Real nodes ask again and again. Here the one that has waited longest asks when there may be room.
  void offer_room(double now) {
    while (!queue_.empty() && fleet_.drained < fleet_.cap) {
      const std::size_t index = queue_.front();
      visit(index, now);
      if (nodes_[index].node.awaits_the_cap()) return;
      nodes_[index].is_queued = false;
      queue_.pop();
    }
  }

  SimulatedFleet& fleet_;
  std::vector<Entry> nodes_;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> visits_;
  std::queue<std::size_t> queue_;  // for room under the cap
};

}  // namespace

ReplayFigures simulate(const Scenario& scenario, const Assumptions& assumptions, const RemedyPolicy& policy,
                       std::int64_t cap) {
  SimulatedFleet fleet{scenario, assumptions, policy, cap};
  for (const FaultClass& kind : scenario.classes) fleet.class_faults.push_back(fault_of(kind));
  Simulation(fleet).run();
  return fleet.figures;
}

}  // namespace gpuward
