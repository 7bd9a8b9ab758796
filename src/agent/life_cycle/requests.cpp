#include "agent/life_cycle/requests.h"

#include <functional>

namespace gpuward {
namespace {

using End = NodeOutcome::End;

struct Change {
  std::string_view if_in_service;  // why there is nothing to do then, if so
  std::string outcome;
  std::function<Result<void>(const NodeState&)> make;
  bool leads_back = true;
};

NodeOutcome change_node(const Requests& requests, const std::string& name, const Change& change) {
  const auto node = requests.scheduler.read_node(name);
  if (!node) return {name, End::unknown, node.error().message};
  if (node->is_out && !node->mark) return {name, End::skipped, "someone else has taken it out: " + node->reason};
  if (!node->is_out && !change.if_in_service.empty()) return {name, End::unchanged, std::string(change.if_in_service)};
  const Tag tag = node->mark ? node->mark->tag : Tag::manual;
  if (tag == Tag::remedy && change.leads_back)
    return {name, End::skipped, "a remedy is under way on it; gpuward node drain takes it over"};
  std::string outcome = change.outcome;
  if (node->mark && !change.leads_back) outcome += fmt::format(", in place of '{}'", node->reason);
  if (tag == Tag::remedy) outcome += "; a reset or command that has begun on it runs to its end";
  if (requests.dry_run) return {name, End::unchanged, "would be " + outcome};
  const auto made = change.make(*node);
  return made ? NodeOutcome{name, End::done, outcome} : NodeOutcome{name, End::unknown, made.error().message};
}

}  // namespace

NodeOutcome Requests::drain(const std::string& node, const Mark& mark) const {
  return change_node(*this, node,
                     {"", "drained", [&](const NodeState&) { return scheduler.drain(node, mark); }, false});
}

NodeOutcome Requests::resume(const std::string& node) const {
  return change_node(
      *this, node, {"in service already", "resumed", [&](const NodeState& state) { return scheduler.resume(state); }});
}

NodeOutcome Requests::request_test(const std::string& node, std::int64_t level) const {
  const auto ask = [&](const NodeState& state) {
    return scheduler.relabel(node, {state.mark.value_or(Mark{}).text, Tag::test_requested, level});
  };
  return change_node(*this, node,
                     {"in service already", fmt::format("asked to pass a level {} test and return", level), ask});
}

}  // namespace gpuward
