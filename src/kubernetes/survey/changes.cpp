#include "kubernetes/survey/changes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "formats/yaml.h"

namespace gpuward::k8s::setup {
namespace {

using Json = nlohmann::ordered_json;

// A Job's template cannot be changed, and what other kinds' look like is not known.
constexpr auto kPatchableKinds = std::to_array<std::string_view>({"Deployment", "StatefulSet", "DaemonSet", "CronJob"});

std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json under(std::initializer_list<std::string_view> keys, Json value) {
  for (auto key = std::rbegin(keys); key != std::rend(keys); ++key) value = Json::object({{*key, std::move(value)}});
  return value;
}

// A patch replaces the whole list.
Json tolerations_with(std::string_view present, const Taint& taint) {
  Json list = Json::parse(present, nullptr, false);
  if (!list.is_array()) list = Json::array();
  Json added = {{"key", taint.key}, {"operator", taint.value.empty() ? "Exists" : "Equal"}};
  if (!taint.value.empty()) added["value"] = taint.value;
  added["effect"] = taint.effect;
  const auto is_it = [&](const Json& each) { return nlohmann::json(each) == nlohmann::json(added); };
  if (std::ranges::none_of(list, is_it)) list.push_back(std::move(added));
  return list;
}

// Those that request GPUs, else the one that seems to need them.
std::vector<const Container*> gpu_containers(const Pod& pod) {
  std::vector<const Container*> found;
  for (const Container& each : pod.containers) {
    if (each.asks_for_gpus) found.push_back(&each);
  }
  const std::string hint = pod.gpu_hint();
  const auto is_main = [](const Container& each) { return !each.is_init; };
  auto likeliest = std::ranges::find_if(pod.containers, [&](const Container& each) {
    return is_main(each) && (!each.visible_devices.empty() || hint.ends_with(each.image));
  });
  if (likeliest == pod.containers.end()) likeliest = std::ranges::find_if(pod.containers, is_main);
  if (found.empty() && likeliest != pod.containers.end()) found.push_back(&*likeliest);
  return found;
}

Json containers_with(const Pod& pod, const Amount& gpus, bool is_patch) {
  const std::vector<const Container*> containers = gpu_containers(pod);
  Json resources = under({"limits", gpus.resource}, gpus.value);
  const std::string old(gpu_request(pod).resource);
  if (is_patch && !old.empty() && old != gpus.resource) resources["limits"][old] = resources["requests"][old] = nullptr;
  return Json::array({{{"name", containers.empty() ? "" : containers.front()->name}, {"resources", resources}}});
}

Json spec_with(const Workload& workload, const PodChange& change, bool is_patch) {
  Json spec = Json::object();
  if (!change.priority_class.empty()) spec["priorityClassName"] = change.priority_class;
  if (change.tolerate)
    spec["tolerations"] = tolerations_with(is_patch ? workload.controller->tolerations : "", *change.tolerate);
  // Terms of affinity are alternatives, so another would widen the choice. A node selector narrows them all.
  if (change.require && workload.pattern->node_affinity) {
    spec["nodeSelector"][std::string(change.require->key)] = change.require->value;
  } else if (change.require) {
    const Json wanted = {
        {"key", change.require->key}, {"operator", "In"}, {"values", Json::array({change.require->value})}};
    spec["affinity"] = under({"nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"},
                             Json::array({under({"matchExpressions"}, Json::array({wanted}))}));
  }
  if (change.select && (is_patch || !change.select->value.empty()))
    spec["nodeSelector"][std::string(change.select->key)] =
        change.select->value.empty() ? Json() : Json(change.select->value);
  if (change.gpus) spec["containers"] = containers_with(*workload.pattern, *change.gpus, is_patch);
  return spec;
}

// Why a patch will not do; empty if one will.
std::string why_by_hand(const Workload& workload, const PodChange& change) {
  if (workload.controller != nullptr && !workload.controller->owner_kind.empty())
    return fmt::format("{} {} manages it", workload.controller->owner_kind, workload.controller->owner_name);
  if (!holds(kPatchableKinds, workload.kind))
    return workload.kind == "Pod" || workload.kind == "Job" ? "It must be created anew"
                                                            : "gpuward cannot patch this kind";
  if (change.tolerate && workload.controller == nullptr)
    return fmt::format("A patch would replace its tolerations, and the {} itself was not read", workload.kind);
  if (!change.gpus) return "";
  const std::vector<const Container*> containers = gpu_containers(*workload.pattern);
  return containers.size() == 1 && !containers.front()->is_init ? "" : "Its GPUs are not one container's";
}

KubectlStep on_nodes(std::string_view verb, const Nodes& nodes, std::string what, std::string purpose) {
  KubectlStep step{std::move(purpose), {std::string(verb), "--overwrite", "nodes"}};
  if (std::ranges::any_of(nodes, [](const Node* node) { return node->name.starts_with('-'); }))
    step.arguments.emplace_back("--");
  append(step.arguments, names_of(nodes));
  step.arguments.push_back(std::move(what));
  return step;
}

// `values` are for Helm, where the device plugin is installed alone.
KubectlStep change_operator(const Survey& survey, const std::string& patch, const Json& values,
                            const std::string& purpose) {
  if (!survey.may_have_operator())
    return {purpose + " Add this to the device plugin's Helm values, and upgrade its release:", {}, write_yaml(values)};
  const std::string name = survey.site.policy.value_or(OperatorPolicy{}).name;
  return {purpose, {"patch", "clusterpolicies.nvidia.com/" + name, "--type=merge", "-p", patch}};
}

KubectlStep create(const Json& object, std::string purpose) {
  return {std::move(purpose), {"apply", "-f", "-"}, write_yaml(object)};
}

}  // namespace

KubectlStep change_pods(const Workload& workload, const PodChange& change, std::string purpose) {
  if (const std::string reason = why_by_hand(workload, change); !reason.empty()) {
    const std::string_view old = gpu_request(*workload.pattern).resource;
    std::string instead = change.gpus && !old.empty() ? fmt::format(", in place of {}", old) : "";
    if (change.select && change.select->value.empty())
      instead += fmt::format(", and take out the selector {}", change.select->key);
    return {fmt::format("{} {}, so add this to the pod's spec{}:", purpose, reason, instead),
            {},
            write_yaml(spec_with(workload, change, false))};
  }
  Json patch = under({"spec", "template", "spec"}, spec_with(workload, change, true));
  if (workload.kind == "CronJob") patch = under({"spec", "jobTemplate"}, std::move(patch));
  return {std::move(purpose),
          {"patch", fmt::format("{}/{}", to_lower(workload.kind), workload.name), "-n", workload.name_space, "-p",
           dump(patch)}};
}

Pod changed(Pod pod, const PodChange& change) {
  pod.node = pod.nominated_node = {};
  if (change.tolerate)
    pod.tolerations.push_back({change.tolerate->key, change.tolerate->value, change.tolerate->effect});
  if (change.require) pod.node_selector.push_back(*change.require);
  if (change.select) {
    std::erase_if(pod.node_selector, [&](const Label& each) { return each.key == change.select->key; });
    if (!change.select->value.empty()) pod.node_selector.push_back(*change.select);
  }
  if (change.gpus) {
    std::erase_if(pod.requests.list, [](const Amount& each) { return is_gpu_resource(each.resource); });
    pod.requests.list.push_back(*change.gpus);
  }
  return pod;
}

KubectlStep label_nodes(const Nodes& nodes, std::string_view key, std::string_view value, std::string purpose) {
  return on_nodes("label", nodes, fmt::format("{}={}", key, value), std::move(purpose));
}

KubectlStep taint_nodes(const Nodes& nodes, const Taint& taint, std::string purpose) {
  return on_nodes("taint", nodes, taint.describe(), std::move(purpose));
}

std::string merge_patch(std::initializer_list<std::string_view> keys, std::string_view value) {
  return dump(under(keys, Json::parse(value, nullptr, false)));
}

std::string json_text(std::string_view text) {
  return dump(text);
}

KubectlStep use_mixed_strategy(const Survey& survey) {
  return change_operator(survey, merge_patch({"spec", "mig", "strategy"}, json_text("mixed")),
                         under({"migStrategy"}, "mixed"),
                         "Offer each MIG profile under its own name, and only whole GPUs as nvidia.com/gpu.");
}

KubectlStep use_plugin_config(const Survey& survey, std::string_view config_map) {
  // The chart's own fallback would give a lone entry to every node.
  const Json values = under({"config"}, {{"name", config_map}, {"fallbackStrategies", Json::array({"empty"})}});
  return change_operator(survey, merge_patch({"spec", "devicePlugin", "config", "name"}, json_text(config_map)), values,
                         "Have the device plugin read that ConfigMap. Nodes that name no entry stay as they are.");
}

KubectlStep tolerate_in_operator(const Survey& survey, const Taint& taint) {
  const std::string purpose =
      fmt::format("Let the GPU Operator's pods onto nodes with the taint {}.", taint.describe());
  // Any list takes the place of the built-in toleration.
  const std::string built_in = dump(tolerations_with("", {kWholeGpu, "", "NoSchedule"}));
  if (!survey.site.policy) {
    return {purpose + " Its ClusterPolicy was not read, so see that the list there has these:",
            {},
            write_yaml(under({"spec", "daemonsets", "tolerations"}, tolerations_with(built_in, taint)))};
  }
  const std::string& own = survey.site.policy->tolerations;
  const std::string present = own == "[]" ? built_in : own;
  return change_operator(
      survey, merge_patch({"spec", "daemonsets", "tolerations"}, dump(tolerations_with(present, taint))), {}, purpose);
}

KubectlStep create_priority_class(const PriorityClass& priority, std::string_view description) {
  return create({{"apiVersion", "scheduling.k8s.io/v1"},
                 {"kind", "PriorityClass"},
                 {"metadata", under({"name"}, priority.name)},
                 {"value", priority.value},
                 {"preemptionPolicy", priority.never_preempts ? "Never" : "PreemptLowerPriority"},
                 {"description", description}},
                fmt::format("Create the priority class {}.", priority.name));
}

KubectlStep create_config_map(const NameInSpace& name, std::string_view key, std::string_view text,
                              std::string purpose) {
  return create({{"apiVersion", "v1"},
                 {"kind", "ConfigMap"},
                 {"metadata", {{"name", name.second}, {"namespace", name.first}}},
                 {"data", under({key}, text)}},
                std::move(purpose));
}

std::string as_fix(const KubectlStep& step) {
  return fmt::format("{}\n{}", step.purpose, step.is_manual() ? trim(step.yaml) : step.command());
}

}  // namespace gpuward::k8s::setup
