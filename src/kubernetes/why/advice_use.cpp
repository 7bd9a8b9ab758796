#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

// Pods whose leaving would let the pod in.
struct Clearance {
  Preemption preemption;
  std::vector<const Node*> refuges;  // for each of them, if all have one
};

std::vector<const Node*> refuges_for(const Preemption& preemption, Occupancy occupancy) {
  std::vector<const Node*> refuges;
  for (const Pod* victim : preemption.victims) occupancy.on(*preemption.node).remove(*victim);
  for (const Pod* victim : preemption.victims) {
    const Fit fit(occupancy, *victim);
    const auto& nodes = occupancy.cluster().nodes;
    const auto refuge =
        std::ranges::find_if(nodes, [&](const Node& node) { return &node != preemption.node && fit.fits(node); });
    if (refuge == nodes.end()) return {};
    occupancy.on(*refuge).add(*victim);
    refuges.push_back(&*refuge);
  }
  return refuges;
}

std::optional<Clearance> smallest_clearance(const Blockage& blockage, bool by_moving) {
  constexpr std::size_t kMostNodes = 200;
  constexpr std::size_t kMostMoves = 16;
  std::vector<Preemption> choices;
  for (const Node* node : std::span(blockage.nodes).first(std::min(kMostNodes, blockage.nodes.size()))) {
    auto choice = blockage.fit.clearance_on(*node, blockage.resource());
    if (choice && std::ranges::none_of(choice->victims, &Pod::belongs_to_its_node))
      choices.push_back(std::move(*choice));
  }
  if (choices.empty()) return std::nullopt;
  std::ranges::stable_sort(choices, {}, [&](const Preemption& choice) {
    return std::tuple(!std::ranges::all_of(choice.victims, &Pod::is_terminating), choice.budget_violations,
                      blockage.cluster().priority_of(*choice.victims.front()), choice.victims.size());
  });
  std::size_t moves = 0;
  for (const Preemption& choice : choices) {
    moves += choice.victims.size();
    if (!by_moving || moves > kMostMoves) break;
    if (auto refuges = refuges_for(choice, blockage.occupancy); !refuges.empty())
      return Clearance{choice, std::move(refuges)};
  }
  return Clearance{choices.front()};
}

PodFix clear(const Clearance& clearance) {
  const auto& victims = clearance.preemption.victims;
  PodFix fix;
  for (const Pod* victim : victims) fix.commands.push_back(kubectl("delete pod", *victim));
  const std::string_view node = clearance.preemption.node->name;
  fix.text =
      clearance.refuges.empty()
          ? fmt::format("Wait for room, or make it on {} by ending {}:", node, names_text(victims))
          : fmt::format("Move {} off {}. There is room on {}, but moving a pod means ending it and starting it again:",
                        names_text(victims), node, names_text(clearance.refuges));
  std::vector<const Pod*> bare = victims;
  std::erase_if(bare, [](const Pod* pod) { return !pod->owner_kind.empty(); });
  std::string cautions;
  if (!bare.empty()) cautions += fmt::format(". No controller would start {} again", names_text(bare));
  if (clearance.preemption.budget_violations > 0) cautions += ". That would break a disruption budget";
  fix.text.insert(fix.text.size() - 1, cautions);
  return fix;
}

PodFix outrank(const Blockage& blockage, const Preemption& preemption) {
  const Cluster& cluster = blockage.cluster();
  const std::int64_t theirs = cluster.priority_of(*preemption.victims.front());
  const PriorityClass* lowest = nullptr;
  for (const PriorityClass& each : cluster.priority_classes) {
    const bool would_do = each.value > theirs && each.value <= kHighestUserPriority && !each.never_preempts;
    if (would_do && (lowest == nullptr || each.value < lowest->value)) lowest = &each;
  }
  if (lowest == nullptr) {
    return {fmt::format("If it matters more, let it preempt: it needs a priority above {}. This prints the classes:",
                        theirs),
            {"gpuward k8s plan priority"}};
  }
  return {.text = fmt::format("If it matters more, let it preempt. Set this {}:", where_to_edit(blockage.pod)),
          .manifest = {"priorityClassName: " + in_quotes(lowest->name)}};
}

std::string holders_text(const Blockage& blockage, const Node& node) {
  const std::string_view resource = blockage.resource();
  std::vector<const Pod*> holders = blockage.occupancy.on(node).pods;
  std::erase_if(holders, [&](const Pod* pod) { return pod->requests.of(resource) == 0; });
  std::ranges::stable_sort(holders, std::greater(), [&](const Pod* pod) { return pod->requests.of(resource); });
  std::vector<std::string> parts;
  for (const Pod* pod : holders) {
    const bool idles_gpus = blockage.pod.requests.gpus() > 0 && pod->requests.gpus() == 0;
    parts.push_back(fmt::format("{} ({}{}{})", pod->full_name(), amount_text(pod->requests.of(resource), resource),
                                idles_gpus ? ", no GPU" : "", pod->is_terminating ? ", terminating" : ""));
  }
  for (const Pod* pod : blockage.occupancy.on(node).nominated) {
    if (pod != &blockage.pod) parts.push_back(pod->full_name() + " (nominated)");
  }
  return fmt::format("Holding it on {}: {}", node.name, some_of(parts));
}

bool daemons_leave_room(const Blockage& blockage, const Node& node) {
  Amounts daemons;
  for (const Pod* pod : blockage.occupancy.on(node).pods) {
    if (pod->belongs_to_its_node()) daemons.add(pod->requests);
  }
  return node.allocatable.of(blockage.resource()) - daemons.of(blockage.resource()) >= blockage.wanted();
}

}  // namespace

PodHindrance advise_on_use(const Blockage& blockage) {
  const std::string_view resource = blockage.resource();
  const auto free_on = [&](const Node* node) { return blockage.occupancy.free(*node, resource); };
  const Node& roomiest = **std::ranges::max_element(blockage.nodes, {}, free_on);
  const std::int64_t most = free_on(&roomiest);
  Amounts free;
  for (const Node* node : blockage.nodes) free.add({{{resource, free_on(node)}}});
  const std::string wanted = fmt::format("{} {}", amount_text(blockage.wanted(), resource), resource);
  const std::string where = counted(std::ssize(blockage.nodes), "node");

  PodHindrance advice{.cause = blockage.barrier.cause, .waiting = Waiting::helps};
  if (resource == kPodSlots) {
    advice.summary = nodes_that(blockage.nodes, "has as many pods as its kubelet allows",
                                "have as many pods as their kubelets allow");
  } else if (most >= blockage.wanted()) {
    advice.summary =
        fmt::format("The {} that is free on {} is kept for a pod that has preempted others", resource, roomiest.name);
  } else if (advice.cause == PodCause::gpus_in_use && free.of(resource) >= blockage.wanted()) {
    advice.cause = PodCause::fragmented;
    advice.summary = fmt::format("The pod needs {} on one node. {} are free on {}, but at most {} on any one", wanted,
                                 free.of(resource), where, most);
  } else {
    advice.summary = fmt::format("The pod asks for {}, and other pods leave {} on the {} that could run it", wanted,
                                 most == 0 ? "none" : "at most " + amount_text(most, resource), where);
  }
  if (resource != kPodSlots) advice.details.push_back(holders_text(blockage, roomiest));
  if (std::ranges::none_of(blockage.nodes, [&](const Node* node) { return daemons_leave_room(blockage, *node); })) {
    advice.waiting = Waiting::futile;
    advice.details.emplace_back("DaemonSet and static pods alone leave too little, and they do not end");
  }

  const auto clearance = smallest_clearance(blockage, advice.cause != PodCause::gpus_in_use);
  if (clearance && std::ranges::all_of(clearance->preemption.victims, &Pod::is_terminating)) {
    advice.fixes.push_back(
        {fmt::format("Wait for {} to finish terminating.", names_text(clearance->preemption.victims))});
    return advice;
  }
  if (clearance) advice.fixes.push_back(clear(*clearance));
  if (most > 0 && most < blockage.wanted())
    advice.fixes.push_back(ask_for(blockage.pod, "Ask for what is free,", resource, most));
  if (clearance) advice.fixes.push_back(outrank(blockage, clearance->preemption));
  if (resource == kPodSlots) advice.fixes.push_back({"Raise maxPods in the kubelet's configuration."});
  if (advice.fixes.empty()) advice.fixes.push_back({"Wait for other pods to end, or add a node."});
  return advice;
}

}  // namespace gpuward::k8s
