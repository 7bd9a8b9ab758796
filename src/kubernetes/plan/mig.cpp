// The mixed strategy, and the name by which each workload should then ask.

#include "base/units.h"
#include "kubernetes/plan/draft.h"
#include "mig/profile.h"

namespace gpuward::k8s::setup {
namespace {

constexpr double kHeadroom = 1.15;
constexpr double kMibInGb = 950;  // a profile's name rounds its memory up
constexpr double kMostSlices = 7;

struct Slice {
  mig::ProfileName profile;
  std::string_view resource;

  bool operator<(const Slice& other) const {
    return std::tie(profile.gb, profile) < std::tie(other.profile.gb, other.profile);
  }
};

std::optional<Slice> slice_of(std::string_view resource) {
  const auto profile =
      resource.starts_with(kMigPrefix) ? mig::parse_profile(resource.substr(kMigPrefix.size())) : std::nullopt;
  return profile ? std::optional(Slice{*profile, resource}) : std::nullopt;
}

// The slices on the nodes that the pod could use, whatever it requests. The smallest comes first.
std::set<Slice> slices_for(const Survey& survey, const Pod& pod, PodChange change) {
  change.gpus = Amount{kWholeGpu, 0};
  std::set<Slice> slices;
  for (const Node* node : survey.open_to(changed(pod, change))) {
    for (const auto& [resource, count] : node->allocatable.list) {
      if (const auto slice = slice_of(resource); slice && count > 0) slices.insert(*slice);
    }
  }
  return slices;
}

// With the mixed strategy the product's label is that of the whole GPU again.
void rename_slices(Draft& draft) {
  Nodes unknown;
  for (const Node* node : draft.survey.gpu_nodes) {
    if (defeats_single(*node)) unknown.push_back(node);
    const std::string_view profile = single_profile(*node);
    if (profile.empty()) continue;
    const std::string_view product = label_of(*node, kProductLabel);
    draft.offer(*node, fmt::format("{}{}", kMigPrefix, profile), node->allocatable.of(kWholeGpu));
    draft.offer(*node, kWholeGpu, 0);
    draft.set_label(*node, kProductLabel, product.substr(0, product.find("-MIG-")));
    if (product.ends_with("-SHARED"))
      add_once(draft.plan.cautions,
               "Some slices are time-sliced as nvidia.com/gpu. Give their new names in the device plugin's "
               "configuration, or they are no longer shared.");
  }
  if (!unknown.empty())
    draft.plan.unchecked.push_back({"the slices of " + some_of(names_of(unknown)),
                                    "the single strategy hides them; plan again once they are offered"});
}

struct Choice {
  std::string_view resource;
  std::string reason;
};

std::optional<Choice> by_measured_use(const Workload& workload, const std::set<Slice>& slices, const MigWish& wish) {
  std::optional<double> memory;
  std::optional<double> load;
  for (const MeasuredUse& use : wish.uses) {
    if (!is_use_of(use, workload)) continue;
    memory = std::max(memory, use.peak_memory_mib);
    load = std::max(load, use.utilization);
  }
  if (!memory || !load) return std::nullopt;
  const auto fit = std::ranges::find_if(slices, [&](const Slice& each) {
    return *memory * kHeadroom <= each.profile.gb * kMibInGb && *load * kHeadroom <= each.profile.slices / kMostSlices;
  });
  if (fit == slices.end()) return std::nullopt;
  return Choice{fit->resource,
                fmt::format("it was measured at {} and {} of a GPU", mib_text(memory), percent_text(load))};
}

// `before` is what its request stood for on the nodes that were open to it; an empty profile is a whole GPU.
Result<Choice> choose_resource(const Workload& workload, const std::set<std::string_view>& before,
                               const std::set<Slice>& slices, const MigWish& wish) {
  const Amount wanted = gpu_request(*workload.pattern);
  const auto named = std::ranges::find_if(wish.slices, [&](const auto& each) { return workload.is_named(each.first); });
  if (named != wish.slices.end()) {
    const auto offered = std::ranges::find(slices, mig::parse_profile(named->second), &Slice::profile);
    if (offered != slices.end()) return Choice{offered->resource, "as you asked"};
    std::vector<std::string> names;
    for (const Slice& slice : slices) names.push_back(slice.profile.text());
    return fail("no node that {} may use has {} slices; they have {}", workload.title(), named->second,
                names.empty() ? "none" : some_of(names, 8));
  }
  if (const auto own = slice_of(wanted.resource)) {
    const auto enough = std::ranges::find_if(slices, [&](const Slice& each) {
      return each.profile.gb >= own->profile.gb && each.profile.slices >= own->profile.slices;
    });
    if (slices.contains(*own) || enough == slices.end()) return Choice{wanted.resource};
    return Choice{enough->resource, fmt::format("the smallest on offer that is no less than {}", own->profile.text())};
  }
  if (!before.empty() && !before.contains("")) {
    const auto is_familiar = [&](const Slice& each) {
      return before.contains(each.resource.substr(kMigPrefix.size()));
    };
    const auto largest = std::find_if(slices.rbegin(), slices.rend(), is_familiar);
    if (largest != slices.rend()) return Choice{largest->resource, "its nodes have only slices"};
  }
  if (const auto measured = wanted.value == 1 ? by_measured_use(workload, slices, wish) : std::nullopt)
    return *measured;
  return Choice{wanted.resource};
}

Result<void> plan_workload(Draft& draft, Rehearsal& rehearsal, const Workload& workload,
                           const std::set<std::string_view>& before, const MigWish& wish) {
  const Pod& pod = *workload.pattern;
  const Amount wanted = gpu_request(pod);
  PodChange change;
  if (contains(value_of(pod.node_selector, kProductLabel).value_or(""), "-MIG-"))
    change.select = Label{kProductLabel, ""};
  const auto choice = choose_resource(workload, before, slices_for(draft.survey, pod, change), wish);
  if (!choice) return fail(choice.error());
  draft.plan.requests.push_back({workload.title(), std::string(choice->resource)});
  if (choice->resource != wanted.resource) change.gpus = Amount{choice->resource, wanted.value};
  if (draft.survey.open_to(changed(pod, change)).empty()) {
    draft.plan.cautions.push_back(
        fmt::format("{} would have no node with {} {}. Choose a profile for it with --slice, and take out any affinity "
                    "for a product named with -MIG-.",
                    workload.title(), wanted.value, choice->resource));
  }
  if (change.gpus) {
    draft.plan.steps.push_back(change_pods(
        workload, change, fmt::format("Have {} request {}: {}.", workload.title(), choice->resource, choice->reason)));
    draft.rehearse_rollout(rehearsal, workload, change);
    return {};
  }
  for (const Pod* waiting : workload.waiting()) draft.rehearse(rehearsal, waiting->full_name(), *waiting);
  if (before.size() > 1 && wanted.resource == kWholeGpu)
    add_once(draft.plan.notes,
             "Workloads that keep nvidia.com/gpu get only whole GPUs from now on. Move one to a slice with --slice, or "
             "by its measured use with --use.");
  return {};
}

}  // namespace

Result<KubectlPlan> plan_mig(Site& site, const MigWish& wish) {
  Draft draft(site, "mig");
  const Survey& survey = draft.survey;
  for (const auto& [choice, profile] : wish.slices) {
    if (const auto chosen = draft.choose(std::vector{choice}); !chosen) return fail(chosen.error());
  }
  std::vector<std::pair<const Workload*, std::set<std::string_view>>> before;
  for (const Workload& workload : survey.workloads) {
    const std::string_view resource = gpu_request(*workload.pattern).resource;
    if (!workload.asks_for_gpus() || (resource != kWholeGpu && !slice_of(resource))) continue;
    std::set<std::string_view>& profiles = before.emplace_back(&workload, std::set<std::string_view>{}).second;
    for (const Node* node : survey.open_to(*workload.pattern)) profiles.insert(single_profile(*node));
  }

  const auto says = [&](std::string_view strategy) {
    return std::ranges::any_of(
        survey.gpu_nodes, [&](const Node* node) { return label_of(*node, "nvidia.com/mig.strategy") == strategy; });
  };
  const bool is_mixed = site.policy ? site.policy->mig_strategy == "mixed" : says("mixed") && !says("single");
  if (!is_mixed) {
    draft.plan.steps.push_back(use_mixed_strategy(survey));
    draft.plan.notes.emplace_back(
        "The device plugin restarts on every GPU node. No GPU's layout changes, and running pods keep their devices.");
  }
  rename_slices(draft);
  const auto is_divided = [](const Node* node) {
    return defeats_single(*node) || std::ranges::any_of(node->allocatable.list, [](const Amount& each) {
             return each.value > 0 && is_mig_resource(each.resource);
           });
  };
  if (std::ranges::none_of(survey.gpu_nodes, is_divided))
    draft.plan.notes.emplace_back("No node shows MIG slices now. gpuward mig plan gives a layout for one.");

  Rehearsal rehearsal(survey);
  for (const auto& [workload, profiles] : before) {
    if (const auto planned = plan_workload(draft, rehearsal, *workload, profiles, wish); !planned)
      return fail(planned.error());
  }
  return draft.finish(draft.plan.steps.empty() ? "nothing to change: the strategy is mixed"
                                               : "offer slices by their profile, and whole GPUs as nvidia.com/gpu");
}

}  // namespace gpuward::k8s::setup
