#include "kubernetes/survey/survey.h"

#include <algorithm>

#include "base/text.h"
#include "kubernetes/fit/fit.h"

namespace gpuward::k8s::setup {
namespace {

bool has_only_other_gpus(const Node& node) {
  const auto is_gpu = [](const Amount& each) { return is_gpu_resource(each.resource); };
  const auto is_nvidias = [](const Amount& each) { return each.resource.starts_with("nvidia.com/"); };
  return std::ranges::any_of(node.allocatable.list, is_gpu) && std::ranges::none_of(node.allocatable.list, is_nvidias);
}

std::string_view applied_under_single(const Node& node) {
  const bool is_applied = value_of(node.labels, "nvidia.com/mig.config.state").value_or("success") == "success";
  return is_applied && label_of(node, "nvidia.com/mig.strategy") == "single" &&
                 label_of(node, "nvidia.com/mig.capable") != "false"
             ? label_of(node, "nvidia.com/mig.config")
             : "";
}

}  // namespace

Survey::Survey(const Site& its_site)
    : site(its_site), cluster(its_site.cluster), chain(its_site.cluster), workloads(workloads_of(its_site)) {
  for (const Node& node : cluster.nodes) {
    if (node.has_gpus() && !has_only_other_gpus(node)) gpu_nodes.push_back(&node);
  }
}

Nodes Survey::open_to(const Pod& pod) const {
  Nodes open;
  std::ranges::copy_if(gpu_nodes, std::back_inserter(open), [&](const Node* node) { return could_run_on(pod, *node); });
  return open;
}

bool Survey::may_have_operator() const {
  if (site.policy || chain.has_operator()) return true;
  return chain.any_pod(Component::device_plugin) == nullptr && !(site.is_live && site.knows("ClusterPolicy"));
}

bool could_run_on(const Pod& pod, const Node& node) {
  return std::ranges::all_of(obstacles_when_empty(pod, node), [](const Obstacle& each) {
    return each.kind == Obstacle::Kind::cordon ||
           (each.taint != nullptr && each.taint->key.starts_with("node.kubernetes.io/"));
  });
}

std::vector<std::string> names_of(const Nodes& nodes) {
  std::vector<std::string> names;
  for (const Node* node : nodes) names.emplace_back(node->name);
  return names;
}

std::string_view label_of(const Node& node, std::string_view key) {
  return value_of(node.labels, key).value_or("");
}

std::int64_t number_in_label(const Node& node, std::string_view key) {
  constexpr std::int64_t kLargest = 1 << 30;
  return std::clamp<std::int64_t>(parse_integer(label_of(node, key)).value_or(0), 0, kLargest);
}

std::string_view single_profile(const Node& node) {
  std::string_view profile = after(label_of(node, kProductLabel), "-MIG-").value_or("");
  if (profile.ends_with("-SHARED")) profile.remove_suffix(std::string_view("-SHARED").size());
  if (!profile.empty()) return profile == "INVALID" ? "" : profile;
  // Without GPU Feature Discovery's word for it, mig-manager's layout tells.
  std::string_view layout = applied_under_single(node);
  const bool is_one_profile = take(layout, "all-") && !layout.empty() && is_digit(layout.front());
  return is_one_profile && node.allocatable.of(kWholeGpu) > 0 ? layout : "";
}

bool defeats_single(const Node& node) {
  return label_of(node, kProductLabel).ends_with("-MIG-INVALID") ||
         (applied_under_single(node) == "all-balanced" && node.allocatable.gpus() == 0);
}

Amount gpu_request(const Pod& pod) {
  const auto found = std::ranges::find_if(
      pod.requests.list, [](const Amount& each) { return each.value > 0 && is_gpu_resource(each.resource); });
  return found == pod.requests.list.end() ? Amount{} : *found;
}

}  // namespace gpuward::k8s::setup
