#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "kubernetes/why/survey.h"
#include "kubernetes/why/wording.h"

// The scheduler says "Insufficient nvidia.com/gpu" of a CPU node, a dead driver, a renamed resource, MIG and a small
// node alike.

namespace gpuward::k8s {
namespace {

// Whether the node would offer that resource if all were well.
bool should_offer(const Node& node, std::string_view resource) {
  return resource == kWholeGpu || node.capacity.has(resource) ||
         value_of(node.labels, fmt::format("{}.count", resource));
}

std::optional<std::int64_t> gpus_by_labels(const Node& node, std::string_view resource) {
  const auto number = [&](std::string_view suffix) {
    return parse_integer(value_of(node.labels, fmt::format("{}.{}", resource, suffix)).value_or(""));
  };
  return number("replicas").value_or(1) > 1 ? std::nullopt : number("count");
}

PodCause kind_of_mismatch(std::string_view resource, const std::vector<std::string>& offers) {
  const auto is_renamed = [&](const std::string& offer) { return offer == fmt::format("{}.shared", resource); };
  if (std::ranges::any_of(offers, is_renamed)) return PodCause::resource_name;
  const bool has_only_slices = std::ranges::all_of(offers, is_mig_resource);
  return is_mig_resource(resource) || (resource == kWholeGpu && has_only_slices) ? PodCause::mig_mismatch
                                                                                 : PodCause::resource_name;
}

// The "a100" of nvidia.com/a100, or "1g.10gb". NVIDIA's network plugins use that prefix too, with names of any kind.
bool names_a_model(std::string_view name) {
  constexpr auto kBrands = std::to_array<std::string_view>({"tesla", "rtx", "geforce", "grid", "quadro"});
  constexpr auto kSeries =
      std::to_array<std::string_view>({"a", "b", "h", "l", "p", "t", "v", "ad", "ga", "gb", "gh", "tu"});
  take(name, "nvidia-");
  if (std::ranges::any_of(kBrands, [&](std::string_view brand) { return name.starts_with(brand); })) return true;
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == 0) return contains(name, "g.") && contains(name, "gb");
  // p0 and p1 are ports.
  return digit != std::string_view::npos && holds(kSeries, name.substr(0, digit)) &&
         (name[0] != 'p' || name.size() > 2);
}

// An integrated GPU says nothing of the NVIDIA GPUs beside it.
bool is_beside_the_point(std::string_view offer, std::string_view wanted, const Node& node) {
  const bool is_nvidias = value_of(node.labels, "nvidia.com/gpu.present") == "true" || node.capacity.has(wanted);
  return is_nvidias && wanted.starts_with("nvidia.com/") && is_gpu_resource(offer) && !offer.starts_with("nvidia.com/");
}

Barrier too_small(const Obstacle& obstacle, std::int64_t in_all) {
  return {obstacle, PodCause::request_too_large,
          fmt::format("only {} {} in all", amount_text(in_all, obstacle.subject), obstacle.subject)};
}

Barrier judge_gpus(std::int64_t wanted, const Node& node, const Obstacle& obstacle, bool others_offer_it) {
  const std::string_view resource = obstacle.subject;
  const std::int64_t capacity = node.capacity.of(resource);
  std::vector<std::string> offers;
  for (const auto& [name, amount] : node.allocatable.list) {
    if (amount > 0 && means_a_gpu(name) && !is_beside_the_point(name, resource, node)) offers.emplace_back(name);
  }
  // For some minutes after a change of MIG or sharing, the old resource keeps its capacity.
  if (obstacle.amount == 0 && !offers.empty()) {
    return {obstacle, kind_of_mismatch(resource, offers), "offers " + join(offers, ", "), others_offer_it};
  }
  if (wanted <= capacity) {
    return {obstacle, PodCause::gpu_not_advertised,
            fmt::format("{} of {} {} healthy", obstacle.amount, capacity, resource)};
  }
  if (capacity > 0) return too_small(obstacle, capacity);
  if (!node.has_gpus()) return {obstacle, PodCause::no_gpus, "no GPUs", true};
  if (const auto count = gpus_by_labels(node, resource); count > 0 && count < wanted)
    return too_small(obstacle, *count);
  return {obstacle, PodCause::gpu_not_advertised, "has GPUs, but advertises none", !should_offer(node, resource)};
}

}  // namespace

bool means_a_gpu(std::string_view resource) {
  if (is_gpu_resource(resource)) return true;
  const std::string name = to_lower(resource);
  // HAMi counts a GPU's memory and cores as resources of their own, and NICs are named after the GPUs that they serve.
  constexpr auto kOtherThings =
      std::to_array<std::string_view>({"mem", "core", "rdma", "roce", "sriov", "nic", "network", "direct"});
  if (std::ranges::any_of(kOtherThings, [&](std::string_view word) { return contains(name, word); })) return false;
  return contains(name, "gpu") || contains(name, "/mig") || names_a_model(after(name, "nvidia.com/").value_or(""));
}

Barrier judge_shortfall(const Pod& pod, const Node& node, const Obstacle& obstacle, bool others_offer_it) {
  const std::string_view resource = obstacle.subject;
  if (means_a_gpu(resource)) return judge_gpus(pod.requests.of(resource), node, obstacle, others_offer_it);
  if (obstacle.amount > 0 || !contains(resource, "/")) return too_small(obstacle, obstacle.amount);
  return {obstacle, PodCause::resource_name, fmt::format("offers no {}", resource), others_offer_it};
}

}  // namespace gpuward::k8s
