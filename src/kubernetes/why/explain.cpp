#include "kubernetes/why/explain.h"

#include <utility>

#include "base/lists.h"
#include "base/phrases.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

struct Adviser {
  PodCause cause;
  PodHindrance (*advise)(const Blockage&);
  bool is_a_way_out;  // worth telling of when it rules out other nodes than the nearest
};

constexpr auto kAdvisers = std::to_array<Adviser>({
    {PodCause::host_port, advise_on_port, false},
    {PodCause::topology_spread, advise_on_spread, false},
    {PodCause::pod_anti_affinity, advise_on_anti_affinity, false},
    {PodCause::pod_affinity, advise_on_pod_affinity, false},
    {PodCause::pod_limit, advise_on_use, false},
    {PodCause::resources_in_use, advise_on_use, false},
    {PodCause::cpu_memory, advise_on_use, true},
    {PodCause::gpus_in_use, advise_on_use, true},
    {PodCause::gpu_not_advertised, advise_on_advertising, true},
    {PodCause::cordoned, advise_on_cordon, true},
    {PodCause::node_not_ready, advise_on_readiness, true},
    {PodCause::taint, advise_on_taint, true},
    {PodCause::resource_name, advise_on_name, false},
    {PodCause::mig_mismatch, advise_on_mig, false},
    {PodCause::affinity, advise_on_affinity, true},
    {PodCause::request_too_large, advise_on_size, false},
    {PodCause::no_gpus, advise_on_advertising, false},
});

const Adviser& adviser_for(const Barrier& barrier) {
  return *std::ranges::find(kAdvisers, barrier.cause, &Adviser::cause);
}

bool are_alike(const Barrier& one, const Barrier& other) {
  return one.distance() == other.distance() && one.obstacle.subject == other.obstacle.subject;
}

class Explainer {
 public:
  Explainer(const Occupancy& occupancy, const Pod& pod, PodAnswer& answer)
      : occupancy_(occupancy),
        pod_(pod),
        fit_(occupancy, pod),
        rulings_(survey(occupancy, fit_, pod)),
        answer_(answer) {}

  void explain() {
    answer_.groups = group_nodes(rulings_);
    answer_.fits = rulings_.front().barriers.empty();
    if (*answer_.fits) {
      answer_.main = room_found();
    } else {
      advise_on_nearest();
      advise_on_others();
      consider_preemption();
      consider_outage();
    }
    if (pod_.gates.empty()) return;
    if (!*answer_.fits) answer_.also.insert(answer_.also.begin(), answer_.main);
    answer_.main = gated();
  }

 private:
  // The barrier is one of that ruling's. With it go the nodes that have its like, and nothing farther than that ruling.
  [[nodiscard]] PodHindrance advise(const Ruling& ruling, const Barrier& barrier) const {
    Blockage blockage{occupancy_, fit_, pod_, barrier, {ruling.node}};
    const auto is_alike = [&](const Barrier& other) { return are_alike(barrier, other); };
    for (const Ruling& other : rulings_) {
      const bool is_peer = &other != &ruling && other.barriers.front().distance() == ruling.barriers.front().distance();
      if (is_peer && std::ranges::any_of(other.barriers, is_alike)) blockage.nodes.push_back(other.node);
    }
    return adviser_for(barrier).advise(blockage);
  }

  void advise_on_nearest() {
    const Ruling& nearest = rulings_.front();
    const Barrier* last = &nearest.barriers.front();
    answer_.main = advise(nearest, *last);
    for (const Barrier& barrier : nearest.barriers) {
      if (!are_alike(barrier, *std::exchange(last, &barrier))) answer_.also.push_back(advise(nearest, barrier));
    }
  }

  void advise_on_others() {
    constexpr std::size_t kMost = 3;
    std::vector<PodCause> told{rulings_.front().barriers.front().cause};
    for (const Ruling& ruling : rulings_) {
      const Barrier& barrier = ruling.barriers.front();
      if (ruling.barriers.size() > 1 || barrier.is_remote || holds(told, barrier.cause)) continue;
      told.push_back(barrier.cause);
      // A selector is taken as meant, unless it leaves no node of the right kind.
      if (barrier.cause == PodCause::affinity && told.front() < PodCause::resource_name) continue;
      if (adviser_for(barrier).is_a_way_out && answer_.elsewhere.size() < kMost) {
        answer_.elsewhere.push_back(advise(ruling, barrier));
      }
    }
  }

  // When a third of the nodes that suit the pod are out of service, that is why the others are full.
  void consider_outage() {
    if (answer_.main.cause != PodCause::gpus_in_use || !answer_.also.empty()) return;
    const auto nodes_with = [&](PodCause cause, std::size_t most_barriers) {
      return std::ranges::count_if(rulings_, [&](const Ruling& each) {
        return each.barriers.size() <= most_barriers && each.barriers.front().distance() == std::pair(false, cause);
      });
    };
    const auto busy = nodes_with(PodCause::gpus_in_use, SIZE_MAX);
    for (PodHindrance& other : answer_.elsewhere) {
      const bool is_outage = other.cause >= PodCause::gpu_not_advertised && other.cause <= PodCause::node_not_ready;
      if (is_outage && 2 * nodes_with(other.cause, 1) >= busy) return std::swap(answer_.main, other);
    }
  }

  // Once it has evicted pods, the scheduler waits for them to go.
  bool awaits_its_victims() {
    const Node* node = occupancy_.cluster().node(pod_.nominated_node);
    if (node == nullptr || !obstacles_when_empty(pod_, *node).empty()) return false;
    std::vector<const Pod*> leaving = occupancy_.on(*node).pods;
    std::erase_if(leaving, [&](const Pod* other) {
      return !other->is_terminating || occupancy_.cluster().priority_of(*other) >= answer_.priority;
    });
    if (leaving.empty()) return false;
    note({node, leaving});
    answer_.main = {.cause = PodCause::preempting,
                    .waiting = Waiting::helps,
                    .summary = fmt::format("It has won {} by preemption, and waits for {} to terminate", node->name,
                                           names_text(leaving))};
    return true;
  }

  void consider_preemption() {
    if (!is_for_default_scheduler() || awaits_its_victims()) return;
    const auto preemption = fit_.preemption(*answer_.priority);
    if (!preemption) return;
    const std::string victims = fmt::format("{} from {}", names_text(preemption->victims), preemption->node->name);
    if (pod_.never_preempts) {
      answer_.main.details.push_back(
          fmt::format("Its priority would let it evict {}, but its preemptionPolicy is Never", victims));
      return;
    }
    note(*preemption);
    answer_.main.waiting = Waiting::helps;
    answer_.main.details.push_back(fmt::format("It has the higher priority, so the scheduler will evict {}", victims));
    answer_.main.fixes.clear();
  }

  void note(const Preemption& preemption) {
    answer_.preemption = {std::string(preemption.node->name)};
    for (const Pod* victim : preemption.victims) answer_.preemption->victims.push_back(victim->full_name());
    answer_.also.clear();
    answer_.elsewhere.clear();
  }

  [[nodiscard]] PodHindrance room_found() const {
    std::vector<const Node*> nodes;
    for (const Ruling& ruling : rulings_) {
      if (ruling.barriers.empty()) nodes.push_back(ruling.node);
    }
    PodHindrance found{.cause = PodCause::fits,
                       .waiting = Waiting::helps,
                       .summary = fmt::format("It fits on {} now", names_text(nodes))};
    const std::string describe = kubectl("describe pod", pod_);
    if (!is_for_default_scheduler()) {
      found.cause = PodCause::other_scheduler;
      found.summary += fmt::format(", but it is for {} to place it", pod_.scheduler);
      found.fixes = {{"See that this scheduler runs, and what it says of its queue and quota:", {describe}}};
    } else if (!unmodelled_parts(pod_).empty()) {
      found.cause = PodCause::not_modelled;
      found.summary += ", but for its claims, which gpuward does not model";
      const std::string_view kinds = pod_.volume_claims.empty()     ? "resourceclaims"
                                     : pod_.resource_claims.empty() ? "pvc"
                                                                    : "pvc,resourceclaims";
      found.fixes = {{"See whether each claim exists, is bound, and can be reached from those nodes:",
                      {fmt::format("kubectl -n {} describe {}", shell_word(pod_.name_space), kinds)}}};
    } else {
      found.fixes = {
          {"The scheduler tries again within five minutes. If the pod still waits then, see that the scheduler runs, "
           "and "
           "whether it has plugins or extenders of its own:",
           {describe}}};
    }
    if (found.cause != PodCause::fits) found.waiting = Waiting::may_help;
    if (!nodes.front()->is_ready())
      found.details.emplace_back("None of them is Ready, but no taint tells the scheduler so");
    for (const Node* node : nodes) {
      const auto note = lesser_gpu_note(pod_, *node);
      if (!note) continue;
      found.details.push_back(*note);
      break;
    }
    return found;
  }

  [[nodiscard]] PodHindrance gated() const {
    const bool is_queued =
        std::ranges::any_of(pod_.gates, [](auto gate) { return gate.starts_with("kueue.x-k8s.io/"); });
    const PodFix ask_kueue{"Kueue lifts its gate when it admits the workload. To see what that waits for:",
                           {fmt::format("kubectl -n {} describe workloads", shell_word(pod_.name_space))}};
    const PodFix lift{
        "Wait for the controller that set it, or lift it yourself:",
        {kubectl("patch pod", pod_) + R"( --type=json -p '[{"op": "remove", "path": "/spec/schedulingGates"}]')"}};
    return {.cause = PodCause::scheduling_gated,
            .waiting = Waiting::may_help,
            .summary = "The scheduler will not look at it while it has the gate " +
                       some_of({pod_.gates.begin(), pod_.gates.end()}),
            .fixes = {is_queued ? ask_kueue : lift}};
  }

  [[nodiscard]] bool is_for_default_scheduler() const { return pod_.scheduler == "default-scheduler"; }

  const Occupancy& occupancy_;
  const Pod& pod_;
  Fit fit_;
  std::vector<Ruling> rulings_;
  PodAnswer& answer_;
};

// A real cluster has pods in kube-system too.
bool spans_namespaces(const Cluster& cluster) {
  return std::ranges::any_of(cluster.pods,
                             [&](const Pod& pod) { return pod.name_space != cluster.pods.front().name_space; });
}

bool selects_namespaces(const Pod& pod) {
  const auto does = [](const PodTerm& term) { return term.namespace_selector && !term.namespace_selector->empty(); };
  return std::ranges::any_of(pod.affinity, does) || std::ranges::any_of(pod.anti_affinity, does);
}

void note_gaps(const Cluster& cluster, const Pod& pod, std::optional<bool> sees_all_pods, PodAnswer& answer) {
  answer.unchecked = unmodelled_parts(pod);
  answer.certain = pod.scheduler == "default-scheduler" && (!*answer.fits || answer.unchecked.empty());
  const auto lacks = [&](std::string what, std::string_view why) {
    answer.unchecked.push_back({std::move(what), fmt::format("{}; a whole dump is {}", why, kDumpCommand)});
  };
  // Pods that are not seen can only take room away.
  if (!sees_all_pods.value_or(spans_namespaces(cluster)) && *answer.fits) {
    answer.certain = false;
    if (!sees_all_pods) lacks("other pods", "the input has pods of one namespace only, and others may hold the room");
  }
  for (const Amount& wanted : pod.requests.list) {
    if (std::ranges::none_of(cluster.nodes, [&](const Node& node) { return is_left_out(node, wanted.resource); }))
      continue;
    if (*answer.fits) answer.certain = false;
    lacks(std::string(wanted.resource), "some nodes do not say how much they have, and are taken to have enough");
  }
  if (selects_namespaces(pod) && cluster.namespaces.empty()) {
    answer.certain = false;
    lacks("namespaces", "its affinity selects them by labels, which were not seen");
  }
  if (answer.preemption && !cluster.kinds.contains("PodDisruptionBudget") && !sees_all_pods) {
    lacks("disruption budgets", "the input has none, and they bear on which pods are evicted");
  }
}

}  // namespace

bool awaits_a_node(const Pod& pod) {
  return pod.node.empty() && !pod.has_finished() && !pod.is_terminating;
}

PodAnswer explain_pod(const Cluster& cluster, const Pod& pod, std::optional<bool> sees_all_pods) {
  PodAnswer answer{.pod = std::string(pod.name),
                   .name_space = std::string(pod.name_space),
                   .phase = std::string(pod.phase.empty() ? "Pending" : pod.phase),
                   .node = std::string(pod.node),
                   .scheduler_said = std::string(pod.scheduler_said),
                   .priority = cluster.priority_of(pod)};
  for (const auto& [resource, amount] : pod.requests.list)
    answer.request.emplace_back(resource, quantity_text(amount, resource));
  std::ranges::sort(answer.request);
  const Occupancy occupancy(cluster);
  if (awaits_a_node(pod)) {
    Explainer(occupancy, pod, answer).explain();
    note_gaps(cluster, pod, sees_all_pods, answer);
  } else {
    answer.main = explain_placed(occupancy, pod);
  }
  answer.waiting = answer.main.waiting;
  for (const PodHindrance& each : answer.also) answer.waiting = std::max(answer.waiting, each.waiting);
  for (const PodHindrance& each : answer.elsewhere) {
    if (pod.gates.empty()) answer.waiting = std::min(answer.waiting, each.waiting);
  }
  return answer;
}

}  // namespace gpuward::k8s
