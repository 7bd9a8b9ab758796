#include "kubernetes/objects/node.h"

#include <fmt/core.h>

#include <array>

#include "base/lists.h"

namespace gpuward::k8s {
namespace {

constexpr auto kGpuLabels = std::to_array<std::string_view>({
    "nvidia.com/gpu.present",
    "nvidia.com/gpu.product",
    "nvidia.com/gpu.count",
    "feature.node.kubernetes.io/pci-10de.present",
    "feature.node.kubernetes.io/pci-0300_10de.present",
    "feature.node.kubernetes.io/pci-0302_10de.present",
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "kubernetes.azure.com/accelerator",
});

}  // namespace

std::string Taint::describe() const {
  return fmt::format("{}{}{}:{}", key, value.empty() ? "" : "=", value, effect);
}

const NodeCondition* Node::condition(std::string_view type) const {
  const auto found = std::ranges::find(conditions, type, &NodeCondition::type);
  return found == conditions.end() ? nullptr : &*found;
}

bool Node::meets(const Requirement& requirement) const {
  return requirement.accepts(requirement.is_field ? name : value_of(labels, requirement.key));
}

bool Node::is_ready() const {
  const NodeCondition* ready = condition("Ready");
  return ready == nullptr || ready->status == "True";
}

bool Node::has_gpus() const {
  // Resources at 0 and old labels stay on a node whose GPUs were taken out.
  if (value_of(labels, "nvidia.com/gpu.present") == "false" && capacity.gpus() == 0 && allocatable.gpus() == 0)
    return false;
  const auto is_gpu = [](const Amount& amount) { return is_gpu_resource(amount.resource); };
  const auto says_gpu = [](const Label& label) {
    return holds(kGpuLabels, label.key) && label.value != "false" && label.value != "0";
  };
  return std::ranges::any_of(capacity.list, is_gpu) || std::ranges::any_of(allocatable.list, is_gpu) ||
         std::ranges::any_of(labels, says_gpu) ||
         value_of(labels, "karpenter.k8s.aws/instance-gpu-manufacturer") == "nvidia";
}

}  // namespace gpuward::k8s
