#include "kubernetes/loop/kubernetes_scheduler.h"

#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/loop/eviction.h"
#include "kubernetes/loop/gpu_operator.h"
#include "kubernetes/loop/leases.h"
#include "kubernetes/loop/node_state.h"
#include "kubernetes/loop/notices.h"
#include "kubernetes/stamps.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

Json annotated(Json annotations) {
  return {{"metadata", {{"annotations", std::move(annotations)}}}};
}

Json without_annotations() {
  return annotated({{kReasonAnnotation, nullptr},
                    {kSinceAnnotation, nullptr},
                    {kRebootAnnotation, nullptr},
                    {kSharedAnnotation, nullptr}});
}

// A reboot that has been asked for is called off by whatever comes next.
Json marked(const Mark& mark) {
  Json annotations{{kReasonAnnotation, mark.reason()}};
  if (mark.tag != Tag::remedy) annotations[kRebootAnnotation] = nullptr;
  return annotated(std::move(annotations));
}

class KubernetesScheduler : public Scheduler {
 public:
  explicit KubernetesScheduler(SchedulerSettings settings)
      : settings_(std::move(settings)), client_(Client::open(settings_.access)) {}

  Result<NodeState> read_node(const std::string& name) override {
    if (name.empty() || name.starts_with('.')) return fail("'{}' is not the name of a node", name);
    return with_client([&](Client& client) {
             return client.call({Verb::get, {kNodes, "", name}});
           })
        .map([&](Json node) {
          latest_ = std::move(node);
          return seen_[name] = node_state_of(latest_, settings_.pool_label);
        });
  }

  Result<std::vector<NodeState>> read_fleet() override { return select(""); }

  Result<std::vector<NodeState>> select(const std::string& labels) override {
    std::vector<NodeState> fleet;
    const auto add = [&](const Json& node) {
      fleet.push_back(node_state_of(node, settings_.pool_label));
      const std::string name_space = text(at(node, "metadata", "annotations", kNamespaceAnnotation));
      if (!name_space.empty()) agents_namespaces_.insert(name_space);
    };
    return with_client([&](Client& client) { return client.list({kNodes}, {.labels = labels}, add); })
        .and_then([&](bool is_known) -> Result<std::vector<NodeState>> {
          if (!is_known) return fail("cannot list nodes: the server knows of none");
          return std::move(fleet);
        });
  }

  Result<Admission> ask_cap(NodeState& node, const RemedyPolicy& limits, double /*now*/) override {
    return with_client([&](Client& client) { return leases(client).take_place(node, limits); });
  }

  Result<Remaining> clear_out(const NodeState& node, const Clearing& how) override {
    return with_client([&](Client& client) { return clear_pods(client, node, how); });
  }

  Result<Number> daemon_started_at(const std::string& name) override {
    if (at(latest_, "metadata", "name") != name) {
      if (const auto read = read_node(name); !read) return fail(read.error());
    }
    const std::string boot = text(at(latest_, "status", "nodeInfo", "bootID"));
    return boot.empty() ? Number() : Number(static_cast<std::int64_t>(stable_hash(boot) >> 16));
  }

  Result<void> drain(const std::string& name, const Mark& mark) override {
    return change(name, [&](const Json& /*node*/, const NodeState& state) -> Result<Json> {
      Json patch = marked(mark);
      if (!state.is_out) {
        patch["metadata"]["annotations"].update(
            {{kSinceAnnotation, write_stamp(precise_time_now())}, {kSharedAnnotation, nullptr}});
      }
      patch["spec"]["unschedulable"] = true;
      return patch;
    });
  }

  Result<void> relabel(const std::string& name, const Mark& mark) override {
    return change(name, [&](const Json& /*node*/, const NodeState& state) -> Result<Json> {
      return state.is_out ? marked(mark) : Json();
    });
  }

  Result<void> resume(const NodeState& node) override {
    return change(node.name, [](const Json& /*node*/, const NodeState& /*state*/) -> Result<Json> {
      Json patch = without_annotations();
      patch["spec"]["unschedulable"] = nullptr;
      return patch;
    });
  }

  // The node's agent sees this, and writes the sentinel file.
  Result<void> reboot(const std::string& name) override {
    return change(name, [&](const Json& node, const NodeState& state) -> Result<Json> {
      const std::string boot = text(at(node, "status", "nodeInfo", "bootID"));
      if (boot.empty()) return fail("the kubelet of {} reports no boot ID", name);
      return state.is_out ? annotated({{kRebootAnnotation, boot}}) : Json();
    });
  }

  Result<bool> is_frozen() override {
    for (const std::string& name_space : namespaces()) {
      auto frozen = with_client([&](Client& client) { return Leases{client, name_space}.is_frozen(); });
      if (frozen.value_or(true)) return frozen;
    }
    return false;
  }

  // A node whose agent is gone may name a namespace that is gone too.
  Result<void> set_frozen(bool frozen) override {
    bool is_set = false;
    for (const std::string& name_space : namespaces()) {
      const auto exists = with_client([&](Client& client) { return Leases{client, name_space}.set_frozen(frozen); });
      if (!exists) return fail(exists.error());
      is_set = is_set || *exists;
    }
    if (is_set || !frozen) return {};
    return fail("there is no namespace {}; set the chart's as namespace under [kubernetes]", *namespaces().begin());
  }

  Result<void> publish(const HealthNote& note) override {
    return with_client([&](Client& client) { return publish_condition(client, latest_, note); });
  }

  Result<void> announce(const std::string& name, const Step& step) override {
    return with_client([&](Client& client) { return publish_step(client, name, step); });
  }

  Result<void> tidy(const NodeState& node, const Tidying& what) override {
    const auto make_patch = [&](const Json& object) -> Result<Json> {
      const Json& annotations = at(object, "metadata", "annotations");
      const NodeState state = node_state_of(object, std::nullopt);
      Json patch = has_stale_annotations(object) ? without_annotations() : Json();
      if (at(annotations, kNamespaceAnnotation) != settings_.name_space)
        patch["metadata"]["annotations"][kNamespaceAnnotation] = settings_.name_space;
      if (state.mark && (state.outside_work || operator_hold(at(object, "metadata", "labels"))) &&
          !annotations.contains(kSharedAnnotation))
        patch["metadata"]["annotations"][kSharedAnnotation] = "gpu-operator";
      return patch;
    };
    return with_client([&](Client& client) {
      const bool gives_up = what.place && !(node.mark && node.mark->is_automatic());
      const bool restores = what.services && has_paused_clients(at(latest_, "metadata", "labels"));
      return (gives_up ? leases(client).give_up_place(node.name) : Result<void>())
          .and_then([&] { return restores ? resume_operator_clients(client, node.name) : Result<void>(); })
          .and_then([&] {
            return make_patch(latest_)->is_null() ? Result<void>() : client.modify({kNodes, "", node.name}, make_patch);
          });
    });
  }

 private:
  template <class Use>
  std::invoke_result_t<Use, Client&> with_client(const Use& use) {
    if (!client_) return fail("cannot reach Kubernetes: {}", client_.error().message);
    return use(*client_);
  }

  Leases leases(Client& client) const { return {client, settings_.name_space, settings_.pool_label}; }

  // A freeze must reach the agents, wherever their chart was installed.
  [[nodiscard]] std::set<std::string> namespaces() const {
    return agents_namespaces_.empty() ? std::set{settings_.name_space} : agents_namespaces_;
  }

  Result<void> change(const std::string& name,
                      const std::function<Result<Json>(const Json& node, const NodeState& state)>& make_patch) {
    const auto seen = seen_.extract(name);
    return with_client([&](Client& client) {
      return client.modify({kNodes, "", name}, [&](const Json& node) -> Result<Json> {
        const NodeState state = node_state_of(node, settings_.pool_label);
        if ((state.is_out && !state.mark) || (seen && seen.mapped().reason != state.reason))
          return fail("someone has just {} {}", state.is_out ? "taken over" : "uncordoned", name);
        return make_patch(node, state);
      });
    });
  }

  SchedulerSettings settings_;
  Result<Client> client_;
  Json latest_;  // of read_node
  std::map<std::string, NodeState> seen_;
  std::set<std::string> agents_namespaces_;
};

}  // namespace

std::unique_ptr<Scheduler> make_scheduler(SchedulerSettings settings) {
  return std::make_unique<KubernetesScheduler>(std::move(settings));
}

}  // namespace gpuward::k8s
