#include <array>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/explain.h"
#include "kubernetes/why/wording.h"

// A pod that has its node, or needs none any more.

namespace gpuward::k8s {
namespace {

constexpr auto kPullFailures = std::to_array<std::string_view>(
    {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"});
constexpr auto kOrdinaryWaits =
    std::to_array<std::string_view>({"", "ContainerCreating", "PodInitializing", "Completed"});

std::vector<std::string> unless_empty(std::string_view text) {
  return text.empty() ? std::vector<std::string>() : std::vector{std::string(text)};
}

PodFix see_events(const Pod& pod) {
  return {"See its events:", {kubectl("describe pod", pod)}};
}

const Container* troubled_container(const Pod& pod) {
  const auto found =
      std::ranges::find_if(pod.containers, [](const Container& each) { return !holds(kOrdinaryWaits, each.reason); });
  return found == pod.containers.end() ? nullptr : &*found;
}

PodFix see_log(const Pod& pod, const Container& container) {
  if (container.reason != "CrashLoopBackOff" && !container.has_failed) return see_events(pod);
  return {"See why it ended:",
          {fmt::format("{} -c {}{}", kubectl("logs", pod), shell_word(container.name),
                       container.has_failed ? "" : " --previous")}};
}

PodHindrance not_waiting(const Pod& pod, const Node* node) {
  const std::string where = pod.node.empty() ? "" : fmt::format(" on {}", pod.node);
  PodHindrance state{
      .cause = PodCause::not_pending, .waiting = Waiting::may_help, .details = unless_empty(pod.message)};
  if (pod.has_finished()) {
    state.summary =
        fmt::format("It has {}{}{}{}", to_lower(pod.phase), where, pod.reason.empty() ? "" : ": ", pod.reason);
  } else {
    state.summary = fmt::format("It {}{}", pod.is_terminating ? "is being deleted" : "runs", where);
  }
  if (const Container* container = troubled_container(pod)) {
    state.details.push_back(fmt::format("Its container {} is in {}", container->name, container->reason));
    state.fixes.push_back(see_log(pod, *container));
  }
  if (node == nullptr) return state;
  if (const auto note = lesser_gpu_note(pod, *node)) state.details.push_back(*note);
  if (const std::string hint = pod.gpu_hint(); !hint.empty() && pod.requests.gpus() == 0 && !node->has_gpus()) {
    state.details.push_back(
        fmt::format("It looks meant for a GPU ({}), but asks for none, and its node has none", hint));
    state.fixes.push_back(ask_for(pod, "Ask for a GPU", kWholeGpu, 1));
  }
  return state;
}

bool was_refused(const Pod& pod) {
  return pod.phase == "Failed" && (pod.reason.starts_with("OutOf") || pod.reason == "UnexpectedAdmissionError" ||
                                   pod.reason == "NodeAffinity" || pod.reason == "TopologyAffinityError");
}

PodHindrance refused(const Pod& pod) {
  return {.cause = PodCause::rejected_by_node,
          .summary = fmt::format("The kubelet of {} refused it: {}", pod.node, pod.reason),
          .details = unless_empty(pod.message),
          .fixes = {{"A refused pod is not tried again. Put that right, then delete it and have it created again:",
                     {kubectl("delete pod", pod)}}}};
}

// spec.nodeName passes the scheduler by, but the kubelet makes some of the same checks.
std::optional<PodHindrance> will_be_refused(const Occupancy& occupancy, const Pod& pod, const Node& node) {
  using Kind = Obstacle::Kind;
  for (const Obstacle& obstacle : Fit(occupancy, pod).obstacles(node)) {
    std::string fault;
    if (obstacle.kind == Kind::capacity || obstacle.kind == Kind::in_use)
      fault = fmt::format("has no room for it in {}", obstacle.subject);
    if (obstacle.kind == Kind::node_affinity) fault = "does not match " + unmet_text(pod, node);
    if (obstacle.kind == Kind::host_port) fault = fmt::format("has its port {} taken", obstacle.amount);
    if (obstacle.kind == Kind::taint && obstacle.taint->effect == "NoExecute")
      fault = "has the taint " + obstacle.taint->describe();
    if (fault.empty()) continue;
    return PodHindrance{
        .cause = PodCause::rejected_by_node,
        .summary = fmt::format("It is bound to {}, which {}, so the kubelet will refuse it", node.name, fault),
        .fixes = {{fmt::format("Leave the choice to the scheduler: drop nodeName {}.", where_to_edit(pod))}}};
  }
  return std::nullopt;
}

PodHindrance stuck_in(const Pod& pod, const Container& container) {
  if (holds(kPullFailures, container.reason)) {
    return {.cause = PodCause::image_pull,
            .summary = fmt::format("It has its node, {}, which cannot pull {}", pod.node, container.image),
            .details = unless_empty(container.message),
            .fixes = {{"Check the image's name and the pod's imagePullSecrets. To correct the name:",
                       {fmt::format("{} {}", kubectl("set image pod", pod),
                                    shell_word(fmt::format("{}=IMAGE", container.name)))}}}};
  }
  return {.cause = PodCause::container_error,
          .summary = fmt::format("It has its node, {}, but its {}container {} is in {}", pod.node,
                                 container.is_init ? "init " : "", container.name, container.reason),
          .details = unless_empty(container.message),
          .fixes = {see_log(pod, container)}};
}

PodHindrance starting(const Cluster& cluster, const Pod& pod) {
  PodHindrance state{.cause = PodCause::starting,
                     .waiting = Waiting::helps,
                     .summary = fmt::format("It has its node, {}, and is starting", pod.node)};
  for (const Container& container : pod.containers) {
    if (container.is_init && container.is_running)
      state.details.push_back(fmt::format("Its init container {} runs", container.name));
  }
  const auto warning = cluster.warnings.find({pod.name_space, pod.name});
  if (warning != cluster.warnings.end() && warning->second.reason != "FailedScheduling") {
    state.waiting = Waiting::may_help;
    state.details.push_back(fmt::format("Its last warning is {}: {}", warning->second.reason, warning->second.message));
    state.fixes = {see_events(pod)};
  }
  return state;
}

}  // namespace

PodHindrance explain_placed(const Occupancy& occupancy, const Pod& pod) {
  const Cluster& cluster = occupancy.cluster();
  const Node* node = cluster.node(pod.node);
  if (was_refused(pod)) return refused(pod);
  if (pod.has_finished() || pod.is_terminating || pod.phase == "Running") return not_waiting(pod, node);
  if (node == nullptr ? !cluster.nodes.empty() && pod.started.empty() : !node->is_ready()) {
    return {
        .cause = PodCause::node_not_ready,
        .waiting = Waiting::may_help,
        .summary = fmt::format("It is bound to {}, which is {}", pod.node,
                               node == nullptr ? "not among the nodes" : "not ready"),
        .fixes = {{"Bring the node back, or delete the pod and have it created again:", {kubectl("delete pod", pod)}}}};
  }
  if (const Container* container = troubled_container(pod)) return stuck_in(pod, *container);
  if (node != nullptr && pod.started.empty()) {
    if (auto refusal = will_be_refused(occupancy, pod, *node)) return *refusal;
  }
  return starting(cluster, pod);
}

}  // namespace gpuward::k8s
