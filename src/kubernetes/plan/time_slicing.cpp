// Several pods on each GPU, as many as their measured use allows.

#include <utility>

#include "kubernetes/plan/draft.h"
#include "kubernetes/plan/sizing.h"
#include "kubernetes/survey/plugin_config.h"

namespace gpuward::k8s::setup {
namespace {

constexpr std::string_view kSharedGpu = "nvidia.com/gpu.shared";
constexpr std::string_view kSharedSuffix = "-SHARED";

// Nodes that get one configuration.
struct Group {
  std::string product;
  std::int64_t memory_mib = 0;
  std::string entry;  // that they use now
  Nodes nodes;
  std::int64_t replicas = 0;
};

std::int64_t physical_gpus(const Node& node) {
  return (node.allocatable.of(kWholeGpu) + node.allocatable.of(kSharedGpu)) /
         std::max<std::int64_t>(1, number_in_label(node, "nvidia.com/gpu.replicas"));
}

std::string_view unshared(std::string_view product) {
  return product.ends_with(kSharedSuffix) ? product.substr(0, product.size() - kSharedSuffix.size()) : product;
}

bool can_use(const Workload& workload, const Nodes& nodes) {
  return std::ranges::any_of(nodes, [&](const Node* node) { return could_run_on(*workload.pattern, *node); });
}

std::vector<Group> group(const Site& site, const Nodes& nodes) {
  std::map<std::tuple<std::string_view, std::int64_t, std::string_view>, Nodes> alike;
  for (const Node* node : nodes) {
    const std::string_view entry = value_of(node->labels, kPluginConfigLabel)
                                       .value_or(site.policy ? std::string_view(site.policy->default_entry) : "");
    alike[{unshared(label_of(*node, kProductLabel)), number_in_label(*node, "nvidia.com/gpu.memory"), entry}].push_back(
        node);
  }
  std::vector<Group> groups;
  for (auto& [key, members] : alike)
    groups.push_back(
        {std::string(std::get<0>(key)), std::get<1>(key), std::string(std::get<2>(key)), std::move(members)});
  return groups;
}

// The fewest replicas that give a place to every pod on the nodes and every one that waits for them; 0 if none waits.
std::int64_t replicas_needed(const Nodes& nodes, const Workloads& sharers) {
  std::int64_t gpus = 0;
  for (const Node* node : nodes) gpus += physical_gpus(*node);
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  for (const Workload* workload : sharers) {
    for (const Pod* pod : workload->waiting()) waiting += pod->requests.gpus();
    for (const Pod* pod : workload->pods)
      running += std::ranges::binary_search(nodes, pod->node, {}, &Node::name) ? pod->requests.gpus() : 0;
  }
  return waiting == 0 || gpus == 0 ? 0 : std::max<std::int64_t>(2, (waiting + running + gpus - 1) / gpus);
}

std::vector<MeasuredUse> uses_that_count(Draft& draft, const SlicingWish& wish, const Nodes& nodes,
                                         const Workloads& named) {
  std::vector<MeasuredUse> uses;
  std::ranges::copy_if(wish.uses, std::back_inserter(uses), [&](const MeasuredUse& use) {
    if (!named.empty()) return std::ranges::any_of(named, [&](const Workload* each) { return is_use_of(use, *each); });
    const Node* node = draft.survey.cluster.node(use.node);
    return node == nullptr || holds(nodes, node);
  });
  if (std::ranges::any_of(uses, &MeasuredUse::is_one_look))
    draft.plan.cautions.emplace_back(
        "Some use was seen at only one moment, which misses peaks. Give gpuward jobs --json, or more scrapes.");
  return uses;
}

void list_unmeasured(Draft& draft, const Workloads& sharers, const std::vector<MeasuredUse>& uses) {
  if (std::ranges::none_of(uses, [](const MeasuredUse& use) { return contains(use.name, "/"); })) return;
  Workloads unmeasured;
  std::ranges::copy_if(sharers, std::back_inserter(unmeasured), [&](const Workload* each) {
    return std::ranges::none_of(uses, [&](const MeasuredUse& use) { return is_use_of(use, *each); });
  });
  if (!unmeasured.empty())
    draft.plan.unchecked.push_back(
        {some_of(titles_of(unmeasured)), "not in the measurements, and taken to be no heavier"});
}

Result<std::int64_t> size(Draft& draft, const Group& group, const SlicingWish& wish,
                          const std::vector<MeasuredUse>& uses, std::int64_t needed) {
  const std::string gpu = group.product.empty() ? "GPU" : group.product;
  if (wish.uses.empty()) {
    if (!wish.replicas && (needed == 0 || needed > kMostReplicasAdvised))
      return fail(
          "nothing to size by; give measurements with --use, such as the output of gpuward jobs --json, or a number "
          "with --replicas");
    add_once(draft.plan.cautions, "No use was measured, so nothing shows that this many pods fit one GPU. Give --use.");
    return wish.replicas.value_or(needed);
  }
  const auto allowance = group.memory_mib > 0
                             ? allowance_for(uses, static_cast<double>(group.memory_mib))
                             : fail("{} lacks the label nvidia.com/gpu.memory", group.nodes.front()->name);
  if (!allowance && !wish.replicas) return fail("{}; give --replicas", allowance.error().message);
  if (!allowance) {
    add_once(draft.plan.unchecked, Unchecked{"whether the pods fit", allowance.error().message});
    return *wish.replicas;
  }
  if (allowance->replicas < 2 && !wish.replicas)
    return fail(
        "two pods do not fit one {}: {}. Choose the light workloads with --workload, and their nodes with --nodes", gpu,
        allowance->reason);
  const std::int64_t replicas =
      wish.replicas.value_or(needed > 0 ? std::min(needed, allowance->replicas) : allowance->replicas);
  add_once(replicas > allowance->replicas ? draft.plan.cautions : draft.plan.notes,
           fmt::format("Measured use allows {} on each {}: {}.",
                       counted(std::max<std::int64_t>(1, allowance->replicas), "pod"), gpu, allowance->reason));
  return replicas;
}

// The entry that the nodes use now, whose other settings they must keep.
std::string present_config(Draft& draft, const NameInSpace& map, const Group& group) {
  if (group.entry.empty()) return "";
  const auto& maps = draft.survey.site.config_maps;
  if (const auto store = maps.find(map); store != maps.end() && store->second.entries.contains(group.entry))
    return store->second.entries.at(group.entry).text.value_or("");
  add_once(draft.plan.cautions,
           fmt::format("Nodes use the configuration {}, which was not read. They lose any other settings in it.",
                       group.entry));
  return "";
}

Result<void> add_configs(Draft& draft, const std::vector<Group>& groups, TimeSlicing slicing) {
  const Site& site = draft.survey.site;
  const bool is_in_use = site.policy && !site.policy->plugin_config.empty();
  const NameInSpace map{site.operator_namespace(), is_in_use ? site.policy->plugin_config : std::string(kOwnConfigMap)};
  bool exists = is_in_use || site.config_maps.contains(map);
  std::vector<KubectlStep> labelling;
  std::map<std::string, std::string> entries;
  for (const Group& group : groups) {
    slicing.replicas = group.replicas;
    const auto text = with_time_slicing(present_config(draft, map, group), slicing);
    if (!text) return fail("the entry {} of the ConfigMap {}: {}", group.entry, map.second, text.error().message);
    const std::string stem = fmt::format("time-slicing-{}", group.replicas);
    std::string key = stem;
    const auto store = site.config_maps.find(map);
    const auto is_taken = [&] {
      const bool by_site = store != site.config_maps.end() && store->second.entries.contains(key) &&
                           store->second.entries.at(key).text != *text;
      return by_site || (entries.contains(key) && entries.at(key) != *text);
    };
    for (int n = 2; is_taken(); ++n) key = fmt::format("{}-{}", stem, n);
    labelling.push_back(
        label_nodes(group.nodes, kPluginConfigLabel, key, fmt::format("Have these nodes use {}.", key)));
    if (!entries.emplace(key, *text).second) continue;
    std::string purpose = fmt::format("Add a configuration that offers each GPU {} times.", group.replicas);
    draft.plan.steps.push_back(std::exchange(exists, true)
                                   ? KubectlStep{std::move(purpose),
                                                 {"patch", "configmap/" + map.second, "-n", map.first, "--type=merge",
                                                  "-p", merge_patch({"data", key}, json_text(*text))}}
                                   : create_config_map(map, key, *text, std::move(purpose)));
  }
  if (!is_in_use) draft.plan.steps.push_back(use_plugin_config(draft.survey, map.second));
  if (!site.policy && draft.survey.may_have_operator()) {
    draft.plan.cautions.push_back(
        "The plan takes the GPU Operator to have its usual names and no device plugin ConfigMap yet. Its "
        "ClusterPolicy: " +
        site.why_unknown("ClusterPolicy", "clusterpolicies.nvidia.com"));
  }
  append(draft.plan.steps, std::move(labelling));
  return {};
}

void share_on_paper(Draft& draft, const Group& group, bool renames) {
  const std::string_view resource = renames ? kSharedGpu : kWholeGpu;
  for (const Node* node : group.nodes) {
    const std::int64_t count = physical_gpus(*node) * group.replicas;
    if (const std::string_view old = renames ? kWholeGpu : kSharedGpu; node->allocatable.of(old) > 0)
      draft.offer(*node, old, 0);
    draft.offer(*node, resource, count);
    if (!group.product.empty())
      draft.set_label(*node, kProductLabel, fmt::format("{}{}", group.product, renames ? "" : kSharedSuffix));
  }
}

// Sharing changes the resource's name or else the product's label, and workloads must follow.
void follow(Draft& draft, Rehearsal& rehearsal, const Workload& workload, const Nodes& nodes, bool is_meant,
            bool renames) {
  const Pod& pod = *workload.pattern;
  const Amount wanted = gpu_request(pod);
  const std::string_view resource = renames ? kSharedGpu : kWholeGpu;
  PodChange change;
  if (is_meant && wanted.resource != resource) change.gpus = Amount{resource, wanted.value};
  if (const auto product = value_of(pod.node_selector, kProductLabel); product && is_meant) {
    const std::string_view now = draft.keep(fmt::format("{}{}", unshared(*product), renames ? "" : kSharedSuffix));
    if (now != *product) change.select = Label{kProductLabel, now};
  }
  const Nodes open = draft.survey.open_to(changed(pod, change));
  if (open.empty()) {
    draft.plan.cautions.push_back(
        fmt::format("{} would have no node: shared GPUs {}.", workload.title(),
                    renames ? "are no longer nvidia.com/gpu" : "have -SHARED after their product's label"));
  } else if (!is_meant && std::ranges::find_first_of(open, nodes) != open.end()) {
    draft.plan.cautions.push_back(fmt::format(
        "{} can land on these nodes too, and would get {}. --rename, or gpuward k8s plan pool, keeps it off.",
        workload.title(), wanted.value > 1 ? "shares, perhaps of one GPU, for its GPUs" : "a share for its GPU"));
  }
  if (change.gpus || change.select) {
    draft.plan.steps.push_back(
        change_pods(workload, change, fmt::format("Have {} ask for the shared GPUs.", workload.title())));
    return draft.rehearse_rollout(rehearsal, workload, change);
  }
  for (const Pod* waiting : workload.waiting()) draft.rehearse(rehearsal, waiting->full_name(), *waiting);
}

}  // namespace

Result<KubectlPlan> plan_time_slicing(Site& site, const SlicingWish& wish) {
  Draft draft(site, "time-slicing");
  auto nodes = draft.choose(wish.nodes);
  if (!nodes) return fail(nodes.error());
  const auto named = draft.choose(wish.workloads);
  if (!named) return fail(named.error());
  std::erase_if(*nodes, [&](const Node* node) {
    const bool is_wanted = wish.nodes.is_made() || named->empty() ||
                           std::ranges::any_of(*named, [&](const Workload* each) { return can_use(*each, {node}); });
    return !is_wanted || physical_gpus(*node) == 0 || !single_profile(*node).empty();
  });
  if (nodes->empty()) return fail("none of those nodes offers whole GPUs to those workloads");

  Workloads sharers;
  for (const Workload& each : draft.survey.workloads) {
    const std::string_view resource = gpu_request(*each.pattern).resource;
    if (each.asks_for_gpus() && (resource == kWholeGpu || resource == kSharedGpu) &&
        (holds(*named, &each) || can_use(each, *nodes)))
      sharers.push_back(&each);
  }
  const std::vector<MeasuredUse> uses = uses_that_count(draft, wish, *nodes, *named);
  list_unmeasured(draft, named->empty() ? sharers : *named, wish.uses);
  const std::int64_t needed = replicas_needed(*nodes, sharers);
  std::vector<Group> groups = group(site, *nodes);
  std::vector<std::string> counts;
  for (Group& each : groups) {
    const auto replicas = size(draft, each, wish, uses, needed);
    if (!replicas) return fail(replicas.error());
    each.replicas = *replicas;
    add_once(counts, std::to_string(each.replicas));
  }
  const auto asks_for_one = [](const Workload* each) { return each->pattern->requests.gpus() == 1; };
  // A pod that asks for several would fail at the kubelet, rather than get less than it thinks.
  const auto added = add_configs(
      draft, groups, {.renames = wish.renames, .refuses_several = std::ranges::all_of(sharers, asks_for_one)});
  if (!added) return fail(added.error());
  draft.plan.notes.emplace_back(
      "Time-slicing gives no isolation: pods on one GPU share its memory without any limit, one can exhaust it or "
      "fault the GPU "
      "for all, and each slows the others. Where that matters, use MIG: gpuward mig plan.");

  for (const Group& each : groups) share_on_paper(draft, each, wish.renames);
  Rehearsal rehearsal(draft.survey);
  for (const Workload* each : sharers)
    follow(draft, rehearsal, *each, *nodes, named->empty() ? asks_for_one(each) : holds(*named, each), wish.renames);
  return draft.finish(
      fmt::format("let {} pods share each GPU of {}", join(counts, " or "), counted(std::ssize(*nodes), "node")));
}

}  // namespace gpuward::k8s::setup
