#include "kubernetes/loop/eviction.h"

#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/stamps.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

struct Tenant {
  std::string name_space;
  std::string name;
  std::string uid;
  bool is_service = false;  // it uses no GPU, and never ends by itself
  bool is_leaving = false;
  bool asks_to_stay = false;
  std::string remark;

  [[nodiscard]] std::string describe() const {
    return fmt::format("{}/{}{}", name_space, name, remark.empty() ? "" : " (" + remark + ')');
  }
};

// The GPU Operator's ClusterPolicy owns the pods that validate the driver.
bool is_part_of_node(std::string_view owner) {
  return owner == "DaemonSet" || owner == "ClusterPolicy";
}

std::string controller_kind(const Json& pod) {
  for (const Json& owner : at(pod, "metadata", "ownerReferences")) {
    if (at(owner, "controller") == true || is_part_of_node(text(at(owner, "kind")))) return text(at(owner, "kind"));
  }
  return "";
}

bool container_uses_gpus(const Json& container) {
  for (const auto& [resource, amount] : at(container, "resources", "limits").items()) {
    if (resource.starts_with("nvidia.com/") && amount != "0") return true;
  }
  return std::ranges::any_of(at(container, "env"), [](const Json& variable) {
    return at(variable, "name") == "NVIDIA_VISIBLE_DEVICES" && at(variable, "value") != "void" &&
           at(variable, "value") != "none";
  });
}

bool uses_gpus(const Json& pod) {
  const Json& spec = at(pod, "spec");
  return !at(spec, "resourceClaims").empty() || std::ranges::any_of(at(spec, "containers"), container_uses_gpus) ||
         std::ranges::any_of(at(spec, "initContainers"), container_uses_gpus);
}

// Evicting such a pod would only bring the next one.
bool came_despite_cordon(const Json& pod, const NodeState& node) {
  const auto tolerates_it = [](const Json& toleration) {
    const std::string key = text(at(toleration, "key"));
    return at(toleration, "effect") != "NoExecute" && (key.empty() || key == "node.kubernetes.io/unschedulable");
  };
  return node.out_since &&
         parse_stamp(text(at(pod, "metadata", "creationTimestamp"))) > static_cast<double>(*node.out_since) &&
         std::ranges::any_of(at(pod, "spec", "tolerations"), tolerates_it);
}

std::optional<Tenant> tenant_of(const Json& pod, const NodeState& node, const Clearing& how) {
  // A process that hangs in the driver outlives SIGKILL, and only the remedy will end it.
  constexpr double kStuckSeconds = 600;
  const Json& metadata = at(pod, "metadata");
  const Json& annotations = at(metadata, "annotations");
  const std::string controller = controller_kind(pod);
  if (is_part_of_node(controller) || annotations.contains("kubernetes.io/config.mirror")) return std::nullopt;
  if (!uses_gpus(pod) && came_despite_cordon(pod, node)) return std::nullopt;
  const auto due_to_end = parse_stamp(text(at(metadata, "deletionTimestamp")));
  if (how.is_automatic && due_to_end && precise_time_now() > *due_to_end + kStuckSeconds) return std::nullopt;
  return Tenant{.name_space = text(at(metadata, "namespace")),
                .name = text(at(metadata, "name")),
                .uid = text(at(metadata, "uid")),
                .is_service = (controller == "ReplicaSet" || controller == "StatefulSet") && !uses_gpus(pod),
                .is_leaving = due_to_end.has_value(),
                .asks_to_stay = at(annotations, "cluster-autoscaler.kubernetes.io/safe-to-evict") == "false" ||
                                at(annotations, "karpenter.sh/do-not-disrupt") == "true",
                .remark = due_to_end ? "terminating" : ""};
}

// What stands in the way, if anything.
Result<Text> evict(Client& client, const Tenant& pod) {
  // The name may be another pod's by now, on another node.
  const Json eviction{{"apiVersion", "policy/v1"},
                      {"kind", "Eviction"},
                      {"metadata", {{"name", pod.name}}},
                      {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}};
  const Request request{Verb::create, {kPods, pod.name_space, pod.name, "eviction"}, json_access::dump(eviction)};
  const auto answer = client.send(request);
  if (!answer) return fail(answer.error());
  if (answer->is_ok() || answer->status == 404 || answer->status == 409) return Text();
  const Json refusal = json_access::parse(answer->body);
  for (const Json& cause : at(refusal, "details", "causes")) {
    if (at(cause, "reason") == "DisruptionBudget") return printable(text(at(cause, "message")));
    if (at(cause, "reason") == "NamespaceTerminating") return Text();
  }
  if (answer->status == 401 || contains(answer->message(), "cannot create resource"))
    return fail(client.explain(request, *answer));
  // Two budgets on one pod, or a webhook's refusal. The other pods can still go.
  return answer->message();
}

std::string list_of(const std::vector<Tenant>& pods) {
  constexpr std::size_t kMostNamed = 8;
  if (pods.empty()) return "";
  std::vector<std::string> names;
  for (const Tenant& pod : std::span(pods).first(std::min(pods.size(), kMostNamed))) names.push_back(pod.describe());
  return fmt::format("{}: {}{}", counted(std::ssize(pods), "pod"), join(names, ", "),
                     pods.size() > kMostNamed ? ", and more" : "");
}

}  // namespace

Result<Remaining> clear_pods(Client& client, const NodeState& node, const Clearing& how) {
  std::vector<Tenant> awaited;
  std::vector<Tenant> staying;
  const Selectors here{.fields = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + node.name};
  const auto listed = client.list({kPods}, here, [&](const Json& pod) {
    if (auto tenant = tenant_of(pod, node, how))
      (tenant->is_service && !how.evicts ? staying : awaited).push_back(std::move(*tenant));
  });
  if (!listed) return fail(listed.error());
  if (!*listed) return fail("cannot list pods: the server knows of none");

  bool is_blocked = false;
  for (Tenant& pod : awaited) {
    if (!how.evicts || how.dry_run || pod.is_leaving) continue;
    const auto obstacle = how.is_automatic && pod.asks_to_stay ? Text("it asks not to be evicted") : evict(client, pod);
    if (!obstacle) return fail(obstacle.error());
    pod.is_leaving = !obstacle->has_value();
    pod.remark = obstacle->value_or("terminating");
    is_blocked = is_blocked || !pod.is_leaving;
  }
  std::ranges::stable_sort(awaited, {}, &Tenant::is_leaving);
  return Remaining{list_of(awaited), list_of(staying), is_blocked};
}

}  // namespace gpuward::k8s
