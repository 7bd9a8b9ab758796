#include "kubernetes/why/live.h"

#include "base/lists.h"
#include "base/phrases.h"
#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/why/explain.h"

namespace gpuward::k8s {

Result<PodAnswer> explain_live(Client& client, const std::string& name_space, const std::string& name) {
  const Request request{.target = {kPods, name_space, name}};
  const auto reply = client.send(request);
  if (!reply) return fail(reply.error());
  if (reply->status == 404) {
    return fail("there is no pod {} in namespace {}; to find it, run: kubectl get pods -A --field-selector {}", name,
                name_space, shell_word("metadata.name=" + name));
  }
  if (!reply->is_ok()) return fail(client.explain(request, *reply));
  Cluster cluster;
  if (const auto read = read_objects(reply->body, cluster); !read || cluster.pods.empty()) {
    return fail("cannot get {}: the answer is no pod{}", request.target.describe(),
                read ? "" : ": " + read.error().message);
  }

  std::vector<Unchecked> gaps;
  const auto list = [&](const Target& target, const std::string& fields = {}) {
    const auto listed = read_live(client, target, {.fields = fields}, cluster);
    if (!listed) gaps.push_back({std::string(target.resource.plural), listed.error().message});
    return listed.has_value();
  };
  // The list of pods brings a newer copy to the same place.
  const Pod& pod = cluster.pods.front();
  const std::string node(pod.node);
  bool sees_all_pods = true;
  if (awaits_a_node(pod)) {
    if (!list({kNodes})) return fail("{}", gaps.back().why);
    if (cluster.nodes.empty()) return fail("the cluster has no nodes");
    sees_all_pods = list({kPods}, "status.phase!=Succeeded,status.phase!=Failed");
    for (const Resource& kind : {kPriorityClasses, kDisruptionBudgets, kNamespaces}) list({kind});
  } else if (!node.empty()) {
    list({kNodes}, "metadata.name=" + node);
    if (pod.phase == "Pending") {
      list({kPods}, "spec.nodeName=" + node);
      list({kEvents, name_space}, "type=Warning,involvedObject.name=" + name);
    }
  }
  PodAnswer answer = explain_pod(cluster, pod, sees_all_pods);
  append(answer.unchecked, std::move(gaps));
  return answer;
}

}  // namespace gpuward::k8s
