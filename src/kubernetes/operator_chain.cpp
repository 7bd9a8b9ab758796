#include "kubernetes/operator_chain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"

namespace gpuward::k8s {
namespace {

using enum Component;
using State = BrokenLink::State;

constexpr std::string_view kDeployPrefix = "nvidia.com/gpu.deploy.";
constexpr std::string_view kAllOperands = "nvidia.com/gpu.deploy.operands";

// By what follows kDeployPrefix in the label that lets the GPU Operator run each component on a node.
constexpr auto kDeployLabels = std::to_array<std::string_view>(
    {"", "driver", "container-toolkit", "operator-validator", "device-plugin", "gpu-feature-discovery", "mig-manager"});

struct Name {
  std::string_view part;
  std::optional<Component> component;
};

// The first that a name contains counts: the device plugin's chart puts its own name before those of its companions.
constexpr auto kNames = std::to_array<Name>({
    {"mps-control-daemon", std::nullopt},
    {"nvidia-device-plugin-validator", std::nullopt},
    {"node-feature-discovery-worker", node_features},
    {"nfd-worker", node_features},
    {"gpu-feature-discovery", gpu_features},
    {"nvidia-device-plugin", device_plugin},
    {"nvidia-gpu-device-plugin", device_plugin},
    {"nvidia-operator-validator", validator},
    {"nvidia-container-toolkit", toolkit},
    {"nvidia-mig-manager", mig_manager},
    {"nvidia-driver", driver},
    {"nvidia-gpu-driver", driver},
    {"nvidia-vgpu-driver", driver},
});

// Init containers that only wait for another link.
constexpr auto kWaits = std::to_array<Name>({{"driver-validation", driver},
                                             {"nvidia-driver-installer", driver},
                                             {"toolkit-validation", toolkit},
                                             {"plugin-validation", device_plugin}});

// A DaemonSet's pod names its node in its affinity before it is bound.
std::string_view node_meant_for(const Pod& pod) {
  if (!pod.node.empty() || !pod.node_affinity) return pod.node;
  for (const Selector& term : *pod.node_affinity) {
    for (const Requirement& each : term) {
      if (each.is_field && each.op == Requirement::Operator::in && each.values.size() == 1) return each.values.front();
    }
  }
  return {};
}

bool is_stuck(const Container& container) {
  if (container.is_ready) return false;
  return container.has_failed || container.is_running ||
         !holds(std::array<std::string_view, 3>{"", "Completed", "PodInitializing"}, container.reason);
}

const Container* first_stuck(const Pod& pod) {
  for (const bool is_init : {true, false}) {
    const auto found = std::ranges::find_if(
        pod.containers, [&](const Container& each) { return each.is_init == is_init && is_stuck(each); });
    if (found != pod.containers.end()) return &*found;
  }
  return nullptr;
}

std::string logs_of(const Pod& pod, const Container& container) {
  return fmt::format("kubectl logs -n {} {} -c {}{}", shell_word(pod.name_space), shell_word(pod.name),
                     shell_word(container.name), container.restarts > 0 && !container.is_running ? " --previous" : "");
}

std::string description_of(const Pod& pod) {
  return fmt::format("kubectl describe pod -n {} {}", shell_word(pod.name_space), shell_word(pod.name));
}

std::string advice_for(Component component, const Node& node) {
  if (component == driver) {
    return fmt::format(
        "After an OS upgrade the driver must be built for the new kernel{}, with that kernel's headers. ",
        node.kernel.empty() ? "" : fmt::format(", {}", node.kernel));
  }
  if (component == toolkit)
    return "The container runtime needs NVIDIA's entry in its configuration, which an upgrade may have replaced. ";
  return "";
}

BrokenLink waiting_for(Component awaited, Component waiter, const Pod& pod, const Container& stuck, const Node& node) {
  return {awaited, State::failing,
          fmt::format("the {} does not work, and the {} waits for it", name_of(awaited), name_of(waiter)),
          fmt::format("{}{}Read the log:\n{}", advice_for(awaited, node),
                      awaited == driver ? "Run nvidia-smi and gpuward check on the node. " : "", logs_of(pod, stuck)),
          &pod};
}

std::optional<BrokenLink> judge_pod(Component component, const Pod& pod, const Node& node) {
  if (pod.is_ready) return std::nullopt;
  BrokenLink link{.component = component, .pod = &pod};
  const std::string name = fmt::format("the {} pod", name_of(component));
  const Container* stuck = first_stuck(pod);
  if (stuck == nullptr) {
    if (pod.phase != "Pending" && !pod.has_finished()) return std::nullopt;
    link.summary = fmt::format("{} is {}", name, pod.node.empty() ? "not scheduled" : pod.phase);
    link.fix = "Read its events:\n" + description_of(pod);
    return link;
  }
  const bool has_no_image = contains(stuck->reason, "Image");
  const bool has_run = stuck->is_running || stuck->has_failed || stuck->restarts > 0;
  const auto* wait = std::ranges::find(kWaits, stuck->name, &Name::part);
  if (wait != kWaits.end() && component != driver && !has_no_image && has_run)
    return waiting_for(*wait->component, component, pod, *stuck, node);

  const std::string state = stuck->is_running ? "running, but not ready"
                                              : fmt::format("in {}", stuck->reason.empty() ? "Error" : stuck->reason);
  link.summary = fmt::format("{} is {} (container {})", name, state, stuck->name);
  if (has_no_image) {
    link.fix =
        fmt::format("The image {} cannot be pulled. {}Read its events:\n{}", stuck->image,
                    component == driver ? "Its tag names the OS, and this driver may have none for a new one. " : "",
                    description_of(pod));
  } else if (has_run) {
    link.fix = fmt::format("{}Read the log:\n{}", advice_for(component, node), logs_of(pod, *stuck));
  } else {
    link.fix = "Read its events:\n" + description_of(pod);
  }
  return link;
}

BrokenLink switched_off(Component component, const Node& node, std::string_view label, std::string_view value) {
  if (contains(value, "paused-for-")) {
    return {component, State::paused, fmt::format("the {} is {}", name_of(component), replace_all(value, "-", " ")),
            "The GPU Operator resumes it. If this lasts, read the logs of the node's driver and mig-manager pods:\n"
            "kubectl get pods -A --field-selector " +
                shell_word(fmt::format("spec.nodeName={}", node.name))};
  }
  return {component, State::disabled,
          fmt::format("the {} is switched off by the label {}={}", name_of(component), label, value),
          fmt::format("Unless that is meant, switch it on:\nkubectl label node {} --overwrite {}=true",
                      shell_word(node.name), label)};
}

}  // namespace

std::optional<Component> component_of(const Pod& pod) {
  if (!pod.owner_kind.empty() && pod.owner_kind != "DaemonSet") return std::nullopt;
  for (const std::string_view name : {pod.owner_name, pod.name, value_of(pod.labels, "app").value_or(""),
                                      value_of(pod.labels, "app.kubernetes.io/component").value_or("")}) {
    const auto* found = std::ranges::find_if(kNames, [&](const Name& each) { return contains(name, each.part); });
    if (found != kNames.end()) return found->component;
  }
  return std::nullopt;
}

OperatorChain::OperatorChain(const Cluster& cluster) {
  for (const Pod& pod : cluster.pods) {
    const auto component = component_of(pod);
    if (!component) continue;
    const auto index = static_cast<std::size_t>(*component);
    any_.at(index) = &pod;
    // A pod that is on its way out yields to its successor.
    const Pod*& known = by_node_[node_meant_for(pod)].at(index);
    if (known == nullptr || known->is_terminating || known->has_finished()) known = &pod;
  }
  has_deploy_labels_ = std::ranges::any_of(cluster.nodes, [](const Node& node) {
    return std::ranges::any_of(node.labels, [](const Label& label) { return label.key.starts_with(kDeployPrefix); });
  });
}

const Pod* OperatorChain::pod_on(const Node& node, Component component) const {
  const auto found = by_node_.find(node.name);
  return found == by_node_.end() ? nullptr : found->second.at(static_cast<std::size_t>(component));
}

std::optional<BrokenLink> OperatorChain::judge_absence(const Node& node, Component component) const {
  const std::string label = fmt::format("{}{}", kDeployPrefix, kDeployLabels.at(static_cast<std::size_t>(component)));
  const auto deploy = value_of(node.labels, label);
  if (value_of(node.labels, kAllOperands) == "false" && component >= device_plugin)
    return switched_off(component, node, kAllOperands, "false");
  // The driver and the toolkit may be the host's own.
  if (deploy && deploy != "true" && (component >= device_plugin || contains(*deploy, "paused-for-")))
    return switched_off(component, node, label, *deploy);

  const std::string list = "kubectl get daemonsets -A -o wide";
  const Pod* sibling = any_pod(component);
  if (sibling == nullptr && component == device_plugin) {
    return BrokenLink{
        component, by_node_.empty() ? State::unseen : State::absent, "no device plugin pod is seen on any node",
        "Install the GPU Operator or NVIDIA's device plugin, or see why its DaemonSet has no pods:\n" + list};
  }
  const bool is_due =
      deploy == "true" || component == node_features || component == device_plugin || component == gpu_features;
  if (sibling == nullptr || !is_due) return std::nullopt;
  const auto taint = std::ranges::find_if(node.taints, [&](const Taint& each) {
    return each.repels() && !each.key.starts_with("node.kubernetes.io/") && !sibling->tolerates(each);
  });
  if (taint == node.taints.end()) {
    return BrokenLink{component, State::absent, fmt::format("no {} pod is on the node", name_of(component)),
                      "Compare its DaemonSet's node selector with the node's labels:\n" + list};
  }
  return BrokenLink{
      component, State::absent,
      fmt::format("no {} pod is on the node: it does not tolerate the taint {}", name_of(component), taint->describe()),
      fmt::format(
          "Add a toleration for {} to {}, or take the taint off:\nkubectl taint node {} {}", taint->key,
          component != node_features && has_operator() ? "the GPU Operator's daemonsets.tolerations" : "its DaemonSet",
          shell_word(node.name), shell_word(taint->describe() + '-'))};
}

std::optional<BrokenLink> OperatorChain::judge(const Node& node, Component component) const {
  const Pod* pod = pod_on(node, component);
  return pod != nullptr ? judge_pod(component, *pod, node) : judge_absence(node, component);
}

std::optional<BrokenLink> OperatorChain::first_broken(const Node& node, Component last) const {
  // The GPU Operator finds its nodes by Node Feature Discovery's labels.
  const bool is_found = value_of(node.labels, "nvidia.com/gpu.present") == "true" ||
                        pod_on(node, validator) != nullptr || pod_on(node, device_plugin) != nullptr;
  if (!is_found && has_operator()) {
    if (auto link = judge(node, node_features)) return link;
  }
  std::optional<BrokenLink> awaited;
  for (const Component component : {driver, toolkit, validator, last}) {
    if (component > last) continue;
    auto link = judge(node, component);
    if (!link) continue;
    // The validator tests the device plugin last, whose own state says more.
    if (link->component <= component) return link;
    if (link->component == last) awaited = std::move(link);
  }
  return awaited;
}

}  // namespace gpuward::k8s
