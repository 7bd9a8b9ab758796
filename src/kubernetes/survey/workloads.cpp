#include "kubernetes/survey/workloads.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::k8s::setup {
namespace {

using Key = decltype(Site::controllers)::key_type;

constexpr auto kServiceKinds =
    std::to_array<std::string_view>({"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"});
constexpr auto kTellingLabels =
    std::to_array<std::string_view>({"env", "environment", "tier", "workload", "workload-type"});

Key key_of(const Pod& pod, const Site& site) {
  const std::string name_space(pod.name_space);
  if (pod.owner_kind.empty()) return {name_space, "Pod", std::string(pod.name)};
  // A Deployment names each ReplicaSet after itself and the template's hash.
  const std::string suffix = fmt::format("-{}", value_of(pod.labels, "pod-template-hash").value_or(""));
  if (pod.owner_kind == "ReplicaSet" && pod.owner_name.ends_with(suffix))
    return {name_space, "Deployment", std::string(pod.owner_name.substr(0, pod.owner_name.size() - suffix.size()))};
  if (pod.owner_kind == "ReplicaSet") {
    Key stem{name_space, "Deployment", pod.owner_name.substr(0, pod.owner_name.rfind('-'))};
    if (site.controllers.contains(stem)) return stem;
  }
  Key key{name_space, pod.owner_kind, pod.owner_name};
  const auto job = site.controllers.find(key);
  if (job != site.controllers.end() && job->second.owner_kind == "CronJob")
    return {name_space, "CronJob", job->second.owner_name};
  return key;
}

Role role_of(const Workload& workload) {
  const Pod& pod = *workload.pattern;
  if (workload.kind == "DaemonSet" || workload.kind == "Node") return Role::daemon;
  if (workload.kind.ends_with("Job") || workload.kind == "Workflow") return Role::batch;
  std::string names = fmt::format("{} {} {}", workload.name_space, workload.name, pod.priority_class);
  for (const std::string_view key : kTellingLabels) names += fmt::format(" {}", value_of(pod.labels, key).value_or(""));
  const bool is_notebook = value_of(pod.labels, "notebook-name").has_value();
  if (is_notebook || has_word(names, {"dev", "test", "staging", "sandbox", "notebook", "notebooks", "jupyter"}))
    return Role::other;
  const bool is_batch = has_word(names, {"batch", "train", "training", "trainer", "finetune", "sweep"});
  if (holds(kServiceKinds, workload.kind))
    return is_batch && !sounds_like_production(names) ? Role::batch : Role::production;
  if (is_batch) return Role::batch;
  return sounds_like_production(names) ? Role::production : Role::other;
}

}  // namespace

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string spaced = to_lower(name);
  std::ranges::replace_if(
      spaced, [](char c) { return !is_letter(c); }, ' ');
  return std::ranges::any_of(split_words(spaced), [&](std::string_view word) { return holds(words, word); });
}

bool sounds_like_production(std::string_view name) {
  return has_word(name, {"prod", "production", "inference", "infer", "serving", "serve"});
}

std::string Workload::title() const {
  return fmt::format("{} {}/{}", kind, name_space, name);
}

bool Workload::has_default_scheduler() const {
  return pattern->scheduler.empty() || pattern->scheduler == "default-scheduler";
}

std::vector<const Pod*> Workload::waiting() const {
  std::vector<const Pod*> unbound;
  std::ranges::copy_if(pods, std::back_inserter(unbound),
                       [](const Pod* pod) { return pod->node.empty() && pod->gates.empty(); });
  return unbound;
}

bool Workload::is_named(std::string_view choice) const {
  const std::vector<std::string_view> parts = split(choice, '/');
  if (parts.empty() || parts.size() > 3 || parts.front() != name_space) return false;
  if (parts.size() == 3) return to_lower(parts[1]) == to_lower(kind) && parts[2] == name;
  return parts.size() == 1 || parts[1] == name || std::ranges::find(pods, parts[1], &Pod::name) != pods.end();
}

std::vector<Workload> workloads_of(const Site& site) {
  std::map<Key, Workload> by_key;
  for (const Pod& pod : site.cluster.pods) {
    if (pod.has_finished() || pod.is_terminating) continue;
    Workload& workload = by_key[key_of(pod, site)];
    workload.pods.push_back(&pod);
    if (workload.pattern == nullptr || pod.created >= workload.pattern->created) workload.pattern = &pod;
  }
  for (const auto& [key, controller] : site.controllers) {
    if (!by_key.contains(key) && (!controller.wants_pods || controller.owner_kind == "CronJob")) continue;
    Workload& workload = by_key[key];
    workload.controller = &controller;
    if (workload.pattern == nullptr) workload.pattern = &controller.pattern;
  }
  std::vector<Workload> workloads;
  workloads.reserve(by_key.size());
  for (auto& [key, workload] : by_key) {
    std::tie(workload.name_space, workload.kind, workload.name) = key;
    workload.role = role_of(workload);
    workloads.push_back(std::move(workload));
  }
  return workloads;
}

}  // namespace gpuward::k8s::setup
