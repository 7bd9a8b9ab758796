// Whether the MIG strategy fits the fleet, and requests fit the strategy.

#include "kubernetes/lint/checks.h"
#include "mig/profile.h"

namespace gpuward::k8s::setup {
namespace {

constexpr FindingId kId = "k8s-mig-strategy";

std::string mixed_fix(const Survey& survey) {
  KubectlStep step = use_mixed_strategy(survey);
  step.purpose =
      "Use the mixed strategy; gpuward k8s plan mig also says what each workload should then request. " + step.purpose;
  return as_fix(step);
}

void check_node(const Survey& survey, const Node& node, LintLog& log) {
  const std::string_view layout = label_of(node, "nvidia.com/mig.config");
  const std::string_view state = label_of(node, "nvidia.com/mig.config.state");
  const std::vector<std::string> subject{std::string(node.name)};
  if (state == "failed") {
    const Pod* manager = survey.chain.pod_on(node, Component::mig_manager);
    log.add({Severity::warning, "k8s-mig-config", subject,
             fmt::format("mig-manager could not apply the layout {}", layout),
             fmt::format(
                 "The GPUs may be busy, or the layout may be for another model. Read the log:\nkubectl logs -n {} {}",
                 shell_word(manager != nullptr ? std::string(manager->name_space) : survey.site.operator_namespace()),
                 manager != nullptr ? shell_word(manager->name) : "-l app=nvidia-mig-manager --tail=50")});
  }
  if (defeats_single(node)) {
    log.add({Severity::critical,
             kId,
             subject,
             "The single strategy offers nothing on a node whose slices differ, or whose GPUs are not all divided",
             mixed_fix(survey),
             {{fmt::format("node {}", node.name),
               layout == "all-balanced" ? fmt::format("nvidia.com/mig.config={}", layout)
                                        : fmt::format("{}={}", kProductLabel, label_of(node, kProductLabel))}}});
  }
  std::string_view strategy = label_of(node, "nvidia.com/mig.strategy");
  if (strategy.empty() && survey.site.policy) strategy = survey.site.policy->mig_strategy;
  if (strategy == "none" && state == "success" && !layout.empty() && !contains(layout, "disabled")) {
    log.add({Severity::critical, kId, subject,
             fmt::format("The MIG strategy is none, so the slices of the layout {} are not offered, and pods get a "
                         "divided GPU that they cannot use",
                         layout),
             mixed_fix(survey)});
  }
}

// What nvidia.com/gpu stands for on these nodes.
std::vector<std::string> kinds_among(const Nodes& nodes) {
  std::vector<std::string> kinds;
  for (const Node* node : nodes) {
    const std::string_view profile = single_profile(*node);
    if (node->allocatable.of(kWholeGpu) > 0)
      add_once(kinds, profile.empty() ? "a whole GPU" : fmt::format("a {} slice", profile));
  }
  return kinds;
}

void check_one_name(const Survey& survey, LintLog& log) {
  const std::vector<std::string> kinds = kinds_among(survey.gpu_nodes);
  if (kinds.size() < 2) return;
  std::vector<std::string> exposed;
  bool has_any = false;
  for (const Workload& workload : survey.workloads) {
    if (workload.role == Role::daemon || workload.pattern->requests.of(kWholeGpu) == 0) continue;
    has_any = true;
    if (kinds_among(survey.open_to(*workload.pattern)).size() > 1) exposed.push_back(workload.title());
  }
  const bool all_choose = has_any && exposed.empty();
  log.add(
      {all_choose ? Severity::info : Severity::warning, kId, exposed,
       fmt::format(
           "With the single strategy nvidia.com/gpu is {}, depending on the node, so {}", join(kinds, " or "),
           all_choose ? "every workload has to choose its nodes, as all do now" : "pods can land on the wrong kind"),
       mixed_fix(survey)});
}

// The smallest that is no smaller than what is wanted, else the largest.
std::string_view substitute_for(std::string_view wanted, const std::vector<std::string>& slices) {
  const auto size = [](std::string_view resource) {
    const auto profile = take(resource, kMigPrefix) ? mig::parse_profile(resource) : std::nullopt;
    return profile ? std::pair(profile->gb, profile->slices) : std::pair(0, 0);
  };
  const auto least = size(wanted);
  return *std::ranges::min_element(slices, {}, [&](const std::string& each) {
    const auto [gb, parts] = size(each);
    const int order = wanted != kWholeGpu && gb >= least.first && parts >= least.second ? 1 : -1;
    return std::tuple(-order, order * gb, order * parts);
  });
}

void check_request(const Survey& survey, const Workload& workload, LintLog& log) {
  const Amount wanted = gpu_request(*workload.pattern);
  if (wanted.resource != kWholeGpu && !wanted.resource.starts_with(kMigPrefix)) return;
  std::vector<std::string> slices;
  bool is_under_single = false;
  for (const Node* node : survey.gpu_nodes) {
    if (!workload.pattern->accepts(*node)) continue;
    // One that offers nothing is another finding, and may well have what is asked for.
    if (node->allocatable.of(wanted.resource) > 0 || node->allocatable.gpus() == 0) return;
    is_under_single = is_under_single || fmt::format("{}{}", kMigPrefix, single_profile(*node)) == wanted.resource;
    for (const auto& [resource, count] : node->allocatable.list) {
      if (count > 0 && resource.starts_with(kMigPrefix)) add_once(slices, resource);
    }
  }
  const Severity severity = workload.waiting().empty() ? Severity::warning : Severity::critical;
  if (is_under_single) {
    log.add({severity,
             kId,
             {workload.title()},
             fmt::format("A workload requests {}, but the single strategy offers those slices as nvidia.com/gpu",
                         wanted.resource),
             mixed_fix(survey)});
  } else if (!slices.empty()) {
    std::ranges::sort(slices);
    log.add({severity,
             kId,
             {workload.title()},
             fmt::format("{} requests {}, which none of its nodes offers; their slices are {}", workload.title(),
                         wanted.resource, some_of(slices, 8)),
             as_fix(change_pods(workload, {.gpus = Amount{substitute_for(wanted.resource, slices), wanted.value}},
                                "Request a slice that is large enough for it, such as this one."))});
  } else if (wanted.resource != kWholeGpu && !survey.gpu_nodes.empty()) {
    log.add({severity,
             kId,
             {workload.title()},
             fmt::format("A workload requests {}, and none of its nodes offers slices by name", wanted.resource),
             "Divide a node's GPUs, for which gpuward mig plan gives the layout. " + mixed_fix(survey)});
  }
}

}  // namespace

void check_mig(const Survey& survey, LintLog& log) {
  for (const Node* node : survey.gpu_nodes) check_node(survey, *node, log);
  check_one_name(survey, log);
  for (const Workload& workload : survey.workloads) {
    if (workload.asks_for_gpus()) check_request(survey, workload, log);
  }
}

}  // namespace gpuward::k8s::setup
