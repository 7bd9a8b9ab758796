#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "remedy/life_cycle.h"

// A scheduler, and nodes whose agents read, decide and act in separate moves, so that a test can come between them.

namespace gpuward::simulated {

struct Defect {
  Fault fault;
  std::optional<Remedy> cure;  // the mildest; any reboot is the last of them
};

inline Defect defect(Action action, std::optional<Remedy> cure, const std::string& key = "a", double logged_at = 5000) {
  return {{.id = "firmware-fault",
           .code = "xid:119",
           .device = "GPU3",
           .key = key,
           .gpus = {"GPU-3"},
           .action = action,
           .logged_at = logged_at,
           .test_level = 2},
          cure};
}

struct Node {
  NodeState shown;
  std::vector<Defect> defects;
  int boots = 0;
  bool health_is_known = true;
  WorkResult::End test_end = WorkResult::End::done;

  LifeCycle stored;
  std::optional<Situation> read;  // this and `order` die with the agent
  std::optional<Order> order;

  std::vector<Order> given;
  std::vector<Step> steps;
  std::vector<Remedy> remedies;     // that were carried out
  std::vector<std::int64_t> tests;  // their levels
  bool is_proven = false;           // it has passed a test since its last remedy, and the last fault that its agent saw

  void suffer(Defect added) {
    std::erase_if(defects, [&](const Defect& old) { return old.fault.key == added.fault.key; });
    defects.push_back(std::move(added));
  }

  // Through the text, as with a real scheduler.
  void set_reason(const std::string& reason) {
    shown.is_out = true;
    shown.reason = reason;
    shown.mark = parse_mark(reason);
  }

  void resume() { shown = {.name = shown.name, .partitions = shown.partitions, .is_busy = shown.is_busy}; }

  void restart() {
    read.reset();
    order.reset();
  }

  void cure(Remedy remedy) {
    std::erase_if(defects, [&](const Defect& each) { return each.cure && *each.cure <= remedy; });
  }

  void reboot() {
    restart();
    cure(Remedy::reboot);
    ++boots;
    shown.is_rebooting = shown.is_busy = false;
  }

  [[nodiscard]] bool has_tag(Tag tag) const { return shown.mark && shown.mark->tag == tag; }
  [[nodiscard]] bool is_settled() const { return shown.mark && shown.mark->is_automatic() && !has_tag(Tag::claim); }
};

struct Cluster {
  explicit Cluster(std::size_t size = 1, Mode mode = Mode::full) : nodes(size) {
    policy = {.mode = mode, .repeat_window = Seconds(7 * 86400), .deep_test_at = 2, .hold_at = 3};
    for (std::size_t i = 0; i < size; ++i) nodes[i].shown = {.name = "gpu" + std::to_string(i), .partitions = {"all"}};
  }

  void read(Node& node) const {
    std::vector<NodeState> fleet;
    fleet.reserve(nodes.size());
    for (const Node& each : nodes) fleet.push_back(each.shown);
    node.read = {.now = now,
                 .boot_id = std::to_string(node.boots),
                 .health_is_known = node.health_is_known,
                 .node = node.shown,
                 .is_frozen = is_frozen,
                 .admission = admit(node.shown, fleet, policy, now)};
    for (const Defect& each : node.defects) node.read->faults.push_back(each.fault);
  }

  void decide(Node& node) const {
    const Situation seen = std::exchange(node.read, {}).value_or(Situation{});
    if (!seen.faults.empty()) node.is_proven = false;
    Decision decision = advance(node.stored, seen, policy);
    append(node.steps, std::move(decision.steps));
    node.order = decision.order;
    if (node.order) node.given.push_back(*node.order);
  }

  // An agent that dies at this point has had its effect, and never records that.
  void act(Node& node, bool survives = true) const {
    const Order order = std::exchange(node.order, {}).value_or(Order{});
    WorkResult result;
    switch (order.kind) {
      case Order::Kind::drain:
        node.shown.out_since = static_cast<std::int64_t>(now);
        return node.set_reason(order.mark.reason());
      case Order::Kind::relabel:
        if (node.shown.is_out) node.set_reason(order.mark.reason());
        return;
      case Order::Kind::resume:
        return node.resume();
      case Order::Kind::remedy:
        node.remedies.push_back(order.remedy);
        node.is_proven = false;
        node.shown.is_rebooting = order.remedy == Remedy::reboot;
        if (!node.shown.is_rebooting) node.cure(order.remedy);
        break;
      case Order::Kind::test:
        node.tests.push_back(order.level);
        result.end = node.test_end;
        node.is_proven = result.end == WorkResult::End::done;
        break;
    }
    if (survives) append(node.steps, conclude_work(node.stored, order, result, now));
  }

  void move(Node& node) const {
    if (node.order) return act(node);
    node.read ? decide(node) : read(node);
  }

  // Undisturbed turns of every node, until the time has passed or the first node has reached that phase.
  void run(double seconds = 600, std::optional<Phase> until = {}) {
    for (const double end = now + seconds; now < end && nodes[0].stored.phase != until;) {
      for (Node& node : nodes) {
        if (node.shown.is_rebooting) node.reboot();
        do {
          move(node);
        } while (node.read || node.order);
      }
      now += std::max(10.0, seconds / 200);
    }
  }

  std::vector<Node> nodes;
  RemedyPolicy policy;
  bool is_frozen = false;
  double now = 1e9;
};

}  // namespace gpuward::simulated
