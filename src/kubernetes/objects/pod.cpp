#include "kubernetes/objects/pod.h"

#include <fmt/core.h>

#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::k8s {
namespace {

// Parts of the names of images that are built for GPUs.
constexpr auto kGpuImageMarks = std::to_array<std::string_view>({
    "cuda",
    "-gpu",
    ":gpu",
    "nvidia/pytorch",
    "nvidia/tensorflow",
    "nvidia/tensorrt",
    "nvidia/nemo",
    "nvidia/jax",
    "nvidia/deepstream",
    "nvidia/riva",
    "tritonserver",
    "nvcr.io/nim/",
    "vllm-openai",
    "lmsysorg/sglang",
    "text-generation-inference",
    "rapidsai/",
});

// These look after GPUs, and use none.
constexpr auto kToolImageMarks =
    std::to_array<std::string_view>({"operator", "dra-driver", "exporter", "device-plugin"});

std::string preference_for_gpus(const std::vector<Selector>& preferred) {
  for (const Selector& term : preferred) {
    for (const Requirement& each : term) {
      const bool shuns = each.op == Requirement::Operator::not_in || each.op == Requirement::Operator::does_not_exist ||
                         holds(each.values, "false");
      if (each.key.starts_with("nvidia.com/gpu") && !shuns) return "a preference for " + each.describe();
    }
  }
  return "";
}

}  // namespace

bool Toleration::tolerates(const Taint& taint) const {
  if ((!effect.empty() && effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  if (op == Requirement::Operator::in) return value == taint.value;
  return op == Requirement::Operator::exists || Requirement{key, op, {value}}.accepts(taint.value);
}

std::string Pod::full_name() const {
  return fmt::format("{}/{}", name_space, name);
}

bool Pod::tolerates(const Taint& taint) const {
  return std::ranges::any_of(tolerations, [&](const Toleration& each) { return each.tolerates(taint); });
}

bool Pod::accepts(const Node& candidate) const {
  const auto has_label = [&](const Label& label) { return value_of(candidate.labels, label.key) == label.value; };
  const auto meets_term = [&](const Selector& term) {
    return !term.empty() && std::ranges::all_of(term, [&](const Requirement& each) { return candidate.meets(each); });
  };
  return std::ranges::all_of(node_selector, has_label) &&
         (!node_affinity || std::ranges::any_of(*node_affinity, meets_term));
}

std::string Pod::gpu_hint() const {
  constexpr auto kNoDevices = std::to_array<std::string_view>({"void", "none"});
  for (const Container& container : containers) {
    if (holds(kNoDevices, container.visible_devices)) continue;
    if (!container.visible_devices.empty()) return fmt::format("NVIDIA_VISIBLE_DEVICES={}", container.visible_devices);
    const auto is_in_image = [&](std::string_view mark) { return contains(container.image, mark); };
    if (!container.is_init && std::ranges::any_of(kGpuImageMarks, is_in_image) &&
        std::ranges::none_of(kToolImageMarks, is_in_image)) {
      return fmt::format("image {}", container.image);
    }
  }
  if (runtime_class.starts_with("nvidia")) return fmt::format("runtime class {}", runtime_class);
  const auto needs_none = [&](const Container& each) { return holds(kNoDevices, each.visible_devices); };
  return std::ranges::any_of(containers, needs_none) ? "" : preference_for_gpus(preferred_nodes);
}

}  // namespace gpuward::k8s
