#include <map>

#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/operator_chain.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

constexpr std::size_t kMostDetails = 4;

bool is_upgrading_driver(const Node& node) {
  const std::string_view state = value_of(node.labels, "nvidia.com/gpu-driver-upgrade-state").value_or("");
  return !state.empty() && state != "upgrade-done" && state != "upgrade-required" && state != "upgrade-failed";
}

std::optional<std::string> who_cordoned(const Node& node) {
  if (const auto reason = value_of(node.annotations, kCordonReason)) {
    return fmt::format("gpuward cordoned {}: {}", node.name, *reason);
  }
  if (is_upgrading_driver(node)) return fmt::format("The GPU Operator is upgrading the driver of {}", node.name);
  return std::nullopt;
}

PodFix fix_of(const BrokenLink& link) {
  std::string_view lines = link.fix;
  PodFix fix{std::string(take_line(lines))};
  while (!lines.empty()) fix.commands.emplace_back(trim(take_line(lines)));
  return fix;
}

PodHindrance advise_on_unhealthy_gpus(const Blockage& blockage) {
  const Node& node = blockage.node();
  return {
      .cause = PodCause::gpu_not_advertised,
      .summary = fmt::format("{} has {} {}, but its device plugin offers only {} as healthy, and the pod asks for {}",
                             node.name, node.capacity.of(blockage.resource()), blockage.resource(),
                             blockage.barrier.obstacle.amount, blockage.wanted()),
      .fixes = {{fmt::format("Find the faulty GPU. On {}, run:", node.name), {"gpuward check"}}}};
}

}  // namespace

PodHindrance advise_on_cordon(const Blockage& blockage) {
  PodHindrance advice{
      .cause = PodCause::cordoned,
      .summary = nodes_that(blockage.nodes, "could run it, but is", "could run it, but are") + " cordoned"};
  const Node* by_hand = nullptr;
  for (const Node* node : blockage.nodes) {
    const auto who = who_cordoned(*node);
    if (!who && by_hand == nullptr) by_hand = node;
    if (who && advice.details.size() < kMostDetails) advice.details.push_back(*who);
  }
  if (!advice.details.empty()) advice.waiting = Waiting::may_help;
  if (by_hand != nullptr) {
    advice.fixes.push_back({"If the work on the node is done, lift its cordon:", {kubectl("uncordon", *by_hand)}});
  } else {
    advice.fixes.push_back(
        {"Let the repair or upgrade end, since the node is "
         "not fit for work. To see how far it is:",
         {kubectl("describe node", blockage.node())}});
  }
  return advice;
}

PodHindrance advise_on_readiness(const Blockage& blockage) {
  PodHindrance advice{
      .cause = PodCause::node_not_ready,
      .waiting = Waiting::may_help,
      .summary = nodes_that(blockage.nodes, "could run it, but is", "could run it, but are") + " not ready",
      .fixes = {{"Bring the node and its kubelet back. To see what it last reported:",
                 {kubectl("describe node", blockage.node())}}}};
  const NodeCondition* ready = blockage.node().condition("Ready");
  if (ready != nullptr && ready->status != "True" && !ready->message.empty()) {
    advice.details.push_back(fmt::format("{}: {}", blockage.node().name, ready->message));
  }
  return advice;
}

PodHindrance advise_on_advertising(const Blockage& blockage) {
  if (blockage.barrier.cause == PodCause::no_gpus) {
    return {.cause = PodCause::gpu_not_advertised,
            .summary = fmt::format("No node offers {}, and none is labelled as having GPUs", blockage.resource()),
            .fixes = {{"Add a GPU node. If there are some, install the GPU Operator, or see what it lacks:",
                       {"gpuward k8s lint"}}}};
  }
  if (blockage.barrier.obstacle.amount > 0) return advise_on_unhealthy_gpus(blockage);

  PodHindrance advice{
      .cause = PodCause::gpu_not_advertised,
      .summary =
          fmt::format("{} no {}", nodes_that(blockage.nodes, "has GPUs, but advertises", "have GPUs, but advertise"),
                      blockage.resource())};
  const OperatorChain chain(blockage.cluster());
  std::map<std::string, std::vector<const Node*>> by_fault;
  for (const Node* node : blockage.nodes) {
    const auto link = chain.first_broken(*node);
    if (!link) continue;
    by_fault[link->summary].push_back(node);
    if (link->state == BrokenLink::State::paused) advice.waiting = Waiting::may_help;
    if (advice.fixes.empty()) advice.fixes.push_back(fix_of(*link));
  }
  for (const auto& [fault, nodes] : by_fault) {
    if (advice.details.size() < kMostDetails)
      advice.details.push_back(fmt::format("On {}, {}", names_text(nodes), fault));
  }
  if (advice.fixes.empty()) {
    advice.fixes.push_back(
        {fmt::format("No pod of the GPU Operator shows a fault. On {}, see whether the driver finds the GPUs:",
                     blockage.node().name),
         {"gpuward check"}});
  }
  return advice;
}

}  // namespace gpuward::k8s
