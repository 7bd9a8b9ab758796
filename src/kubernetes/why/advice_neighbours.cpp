#include "base/phrases.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

PodHindrance advise_on_topology_label(const Blockage& blockage) {
  const std::string_view key = blockage.barrier.obstacle.subject;
  const std::string label = shell_word(fmt::format("{}=VALUE", key));
  return {
      .cause = blockage.barrier.cause,
      .summary =
          fmt::format("The pod is placed by the label {}, which {}", key, nodes_that(blockage.nodes, "lacks", "lack")),
      .fixes = {{"Give the node that label:", {fmt::format("{} {}", kubectl("label node", blockage.node()), label)}},
                {fmt::format("Use a topologyKey that the nodes have, {}.", where_to_edit(blockage.pod))}}};
}

std::string domain_text(const Blockage& blockage) {
  const std::string_view key = blockage.barrier.obstacle.subject;
  return fmt::format("{}={}", key, value_of(blockage.node().labels, key).value_or(""));
}

PodFix only_prefer(const Pod& pod, std::string_view rule) {
  return {fmt::format("Move the {} of {} to preferredDuringSchedulingIgnoredDuringExecution, {}.", rule,
                      pod.full_name(), where_to_edit(pod))};
}

}  // namespace

PodHindrance advise_on_port(const Blockage& blockage) {
  const Obstacle& obstacle = blockage.barrier.obstacle;
  return {.cause = PodCause::host_port,
          .waiting = obstacle.other->belongs_to_its_node() ? Waiting::futile : Waiting::helps,
          .summary = fmt::format("The pod needs the host's port {}/{}, which is taken on {}", obstacle.amount,
                                 obstacle.subject, names_text(blockage.nodes)),
          .details = {fmt::format("On {}, {} has it", blockage.node().name, obstacle.other->full_name())},
          .fixes = {{fmt::format("Use another hostPort, or none, {}.", where_to_edit(blockage.pod))}}};
}

PodHindrance advise_on_spread(const Blockage& blockage) {
  const Obstacle& obstacle = blockage.barrier.obstacle;
  if (obstacle.kind == Obstacle::Kind::topology_label) return advise_on_topology_label(blockage);
  const Spread& spread = *std::ranges::find(blockage.pod.spreads, obstacle.subject, &Spread::topology_key);
  return {
      .cause = PodCause::topology_spread,
      .waiting = Waiting::may_help,
      .summary = fmt::format("{} room, but in {} the pod would make a skew of {}, and it allows {}",
                             nodes_that(std::span(blockage.nodes).first(1), "has", "have"), domain_text(blockage),
                             obstacle.amount, spread.max_skew),
      .details =
          {"Domains in which it cannot run count too, with those of tainted nodes unless nodeTaintsPolicy is Honor"},
      .fixes = {{.text = fmt::format("Loosen the constraint {}:", where_to_edit(blockage.pod)),
                 .manifest = {"whenUnsatisfiable: ScheduleAnyway"}}}};
}

PodHindrance advise_on_pod_affinity(const Blockage& blockage) {
  const Obstacle& obstacle = blockage.barrier.obstacle;
  if (obstacle.kind == Obstacle::Kind::topology_label) return advise_on_topology_label(blockage);
  const PodTerm& term = *std::ranges::find(blockage.pod.affinity, obstacle.subject, &PodTerm::topology_key);
  return {.cause = PodCause::pod_affinity,
          .waiting = Waiting::may_help,
          .summary = fmt::format("The pod must share its {} with a pod that matches {}, and there is none near {}",
                                 obstacle.subject, term.pods && !term.pods->empty() ? describe(*term.pods) : "its term",
                                 names_text(blockage.nodes)),
          .fixes = {{fmt::format("Start such a pod in {}.", domain_text(blockage))},
                    only_prefer(blockage.pod, "podAffinity")}};
}

PodHindrance advise_on_anti_affinity(const Blockage& blockage) {
  const Obstacle& obstacle = blockage.barrier.obstacle;
  const bool is_its_own = obstacle.kind == Obstacle::Kind::anti_affinity;
  return {.cause = PodCause::pod_anti_affinity,
          .waiting = Waiting::may_help,
          .summary = fmt::format("{} anti-affinity keeps it off {}", is_its_own ? "The pod's" : "Another pod's",
                                 names_text(blockage.nodes)),
          .details = {fmt::format("{} is in {}", obstacle.other->full_name(), domain_text(blockage))},
          .fixes = {only_prefer(is_its_own ? blockage.pod : *obstacle.other, "podAntiAffinity"),
                    {fmt::format("Add a node with another value of {}.", obstacle.subject)}}};
}

}  // namespace gpuward::k8s
