#include <map>

#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/why/advice.h"
#include "kubernetes/why/wording.h"

namespace gpuward::k8s {
namespace {

struct Offer {
  std::string_view resource;
  std::int64_t in_all = 0;
  std::int64_t free = 0;
  bool has_room = false;  // on one node, for as many as the pod asks for
};

std::vector<Offer> offers_of(const Blockage& blockage) {
  std::map<std::string_view, Offer> by_name;
  for (const Node* node : blockage.nodes) {
    for (const auto& [resource, amount] : node->allocatable.list) {
      if (amount == 0 || !contains(resource, "/") || means_a_gpu(resource) != means_a_gpu(blockage.resource()))
        continue;
      Offer& offer = by_name.try_emplace(resource, Offer{resource}).first->second;
      const std::int64_t free = blockage.occupancy.free(*node, resource);
      offer.in_all += std::min<std::int64_t>(amount, INT32_MAX);
      offer.free += std::min<std::int64_t>(free, INT32_MAX);
      offer.has_room |= free >= blockage.wanted();
    }
  }
  std::vector<Offer> offers;
  for (const auto& [name, offer] : by_name) offers.push_back(offer);
  return offers;
}

std::string offers_text(const std::vector<Offer>& offers) {
  std::vector<std::string> parts;
  for (const Offer& offer : offers)
    parts.push_back(fmt::format("{} ({} of {} free)", offer.resource, offer.free, offer.in_all));
  return "On offer: " + some_of(parts, 8);
}

// Memory in GB and compute slices, from "nvidia.com/mig-2g.20gb". A whole GPU is larger than any slice.
std::pair<std::int64_t, std::int64_t> size_of(std::string_view resource) {
  if (!take(resource, "nvidia.com/mig-")) return {INT32_MAX, INT32_MAX};
  const std::int64_t slices = take_unsigned(resource).value_or(0);
  resource = after(resource, "g.").value_or("");
  return {take_unsigned(resource).value_or(0), slices};
}

// The smallest that is large enough, else the largest.
const Offer& best_substitute(std::string_view wanted, const std::vector<Offer>& offers) {
  const auto least = size_of(wanted);
  return *std::ranges::min_element(offers, {}, [&](const Offer& offer) {
    const auto [memory, slices] = size_of(offer.resource);
    const int order = memory >= least.first && slices >= least.second ? 1 : -1;
    return std::tuple(-order, !offer.has_room, order * memory, order * slices);
  });
}

// Under the strategy `single`, only the product's label tells a slice from a whole GPU.
std::optional<std::string_view> slice_offered_as_gpu(const Node& node) {
  const auto profile = after(value_of(node.labels, "nvidia.com/gpu.product").value_or(""), "-MIG-");
  if (!profile || profile == "INVALID") return std::nullopt;
  return profile->substr(0, profile->find("-SHARED"));
}

PodFix use_mixed_strategy() {
  return {"Give each profile a resource of its own, with the MIG strategy mixed:", {"gpuward k8s plan mig"}};
}

std::optional<PodHindrance> advise_on_single_strategy(const Blockage& blockage) {
  const auto holder = std::ranges::find_if(blockage.nodes, [&](const Node* node) {
    const auto profile = slice_offered_as_gpu(*node);
    return profile && fmt::format("nvidia.com/mig-{}", *profile) == blockage.resource();
  });
  if (holder == blockage.nodes.end()) return std::nullopt;
  PodFix fix =
      ask_for(blockage.pod, "Ask for that, and select the slices by their label,", kWholeGpu, blockage.wanted());
  fix.manifest.emplace_back("nodeSelector:");
  fix.manifest.push_back("  nvidia.com/gpu.product: " +
                         in_quotes(*value_of((*holder)->labels, "nvidia.com/gpu.product")));
  return PodHindrance{
      .cause = PodCause::mig_mismatch,
      .summary = fmt::format("The pod asks for {}. {} has such slices, but its MIG strategy is single, which "
                             "offers them as {}",
                             blockage.resource(), (*holder)->name, kWholeGpu),
      .fixes = {fix, use_mixed_strategy()}};
}

}  // namespace

PodFix ask_for(const Pod& pod, std::string_view what, std::string_view resource, std::int64_t amount) {
  const bool is_extended = contains(resource, "/");
  return {.text = fmt::format("{} {}:", what, where_to_edit(pod)),
          .manifest = {"resources:", is_extended ? "  limits:" : "  requests:",
                       fmt::format("    {}: {}",
                                   is_extended || contains(resource, "-") ? yaml_key(resource) : std::string(resource),
                                   quantity_text(amount, resource))}};
}

std::optional<std::string> lesser_gpu_note(const Pod& pod, const Node& node) {
  if (pod.requests.of(kWholeGpu) == 0) return std::nullopt;
  if (const auto profile = slice_offered_as_gpu(node)) {
    return fmt::format(
        "On {}, {} is a MIG slice of {}, not a whole GPU. The strategy mixed tells them apart: see gpuward "
        "k8s plan mig",
        node.name, kWholeGpu, *profile);
  }
  if (!value_of(node.labels, "nvidia.com/gpu.product").value_or("").ends_with("-SHARED")) return std::nullopt;
  return fmt::format("On {}, {} is a share of a GPU that other pods use too", node.name, kWholeGpu);
}

PodHindrance advise_on_size(const Blockage& blockage) {
  const std::string_view resource = blockage.resource();
  const auto size = [&](const Node* node) { return node->allocatable.of(resource); };
  const Node* largest = *std::ranges::max_element(blockage.nodes, {}, size);
  PodHindrance advice{.cause = PodCause::request_too_large,
                      .summary = fmt::format("The pod asks for {} {}, and the largest node, {}, offers {}",
                                             amount_text(blockage.wanted(), resource), resource, largest->name,
                                             amount_text(size(largest), resource))};
  // DaemonSets take their share of every node first.
  std::int64_t most = size(largest);
  for (const Pod* other : blockage.occupancy.on(*largest).pods) {
    if (other->belongs_to_its_node() && most > 0) most -= other->requests.of(resource);
  }
  if (most > 0) advice.fixes.push_back(ask_for(blockage.pod, "Ask for no more than one node has,", resource, most));
  if (means_a_gpu(resource)) {
    advice.details.emplace_back("A pod runs on one node, and cannot join the GPUs of several");
    if (most > 0) {
      advice.fixes.push_back(
          {fmt::format("Split the work over {} pods, as a JobSet, a LeaderWorkerSet or a PyTorchJob does.",
                       (blockage.wanted() + most - 1) / most)});
    }
  }
  if (advice.fixes.empty()) advice.fixes.push_back({fmt::format("Add a node that offers enough {}.", resource)});
  return advice;
}

PodHindrance advise_on_name(const Blockage& blockage) {
  const std::string_view resource = blockage.resource();
  const std::vector<Offer> offers = offers_of(blockage);
  PodHindrance advice{.cause = PodCause::resource_name,
                      .summary = fmt::format("The pod asks for {}, which {} not offer", resource,
                                             nodes_that(blockage.nodes, "does", "do"))};
  if (!offers.empty()) {
    std::vector<std::string_view> names;
    for (const Offer& offer : offers) names.push_back(offer.resource);
    const auto renamed = std::ranges::find(names, fmt::format("{}.shared", resource));
    const std::string_view name = renamed != names.end() ? *renamed : nearest(resource, names);
    advice.details.push_back(offers_text(offers));
    if (name.ends_with(".shared"))
      advice.details.emplace_back("Sharing has renamed the resource, and other pods use the same GPU");
    advice.fixes.push_back(
        ask_for(blockage.pod, fmt::format("Ask for {} in its place,", name), name, blockage.wanted()));
    if (renamed != names.end()) {
      advice.fixes.push_back(
          {"Keep the old name for all pods: set renameByDefault: false in the device plugin's configuration."});
    }
  }
  if (!means_a_gpu(resource) || offers.empty())
    advice.fixes.push_back({fmt::format("Install the device plugin that offers {}.", resource)});
  return advice;
}

PodHindrance advise_on_mig(const Blockage& blockage) {
  if (auto advice = advise_on_single_strategy(blockage)) return *advice;
  const std::string_view resource = blockage.resource();
  const std::vector<Offer> offers = offers_of(blockage);
  const bool wants_a_slice = is_mig_resource(resource);
  PodHindrance advice{.cause = PodCause::mig_mismatch};
  advice.summary = wants_a_slice ? fmt::format("The pod asks for {}, a MIG profile that {} not offer", resource,
                                               nodes_that(blockage.nodes, "does", "do"))
                                 : fmt::format("The pod asks for a whole GPU, and {} only MIG slices",
                                               nodes_that(blockage.nodes, "offers", "offer"));
  if (!offers.empty()) {
    const std::string_view name = best_substitute(resource, offers).resource;
    advice.details.push_back(offers_text(offers));
    advice.fixes.push_back(
        ask_for(blockage.pod, fmt::format("Ask for {} in its place,", name), name, blockage.wanted()));
  }
  const Node& node = blockage.node();
  if (const auto state = value_of(node.labels, "nvidia.com/mig.config.state"); state && state != "success") {
    advice.details.push_back(
        fmt::format("On {}, the last change of the MIG layout is in the state {}", node.name, *state));
  }
  if (wants_a_slice && slice_offered_as_gpu(node)) {
    advice.fixes.push_back(use_mixed_strategy());
  } else if (wants_a_slice) {
    advice.fixes.push_back(
        {"Lay a GPU out with that profile, if its model has it. On the node, this lists those that it has:",
         {"gpuward mig show"}});
  } else {
    advice.fixes.push_back({"Have mig-manager turn MIG off on a node that runs no GPU work:",
                            {kubectl("label node", node) + " nvidia.com/mig.config=all-disabled --overwrite"}});
  }
  return advice;
}

}  // namespace gpuward::k8s
