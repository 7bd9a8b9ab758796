// Nodes whose GPUs Kubernetes cannot give to pods.

#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

using State = BrokenLink::State;

std::string plugin_log_fix(const Survey& survey, const Node& node, std::string_view sentence) {
  const Pod* plugin = survey.chain.pod_on(node, Component::device_plugin);
  if (plugin == nullptr)
    return fmt::format("{}\nkubectl describe {}", sentence, shell_word(fmt::format("node/{}", node.name)));
  return fmt::format("{}\nkubectl logs -n {} {} --all-containers", sentence, shell_word(plugin->name_space),
                     shell_word(plugin->name));
}

// Its GPUs go to virtual machines, or to pods through resource claims.
std::set<std::string_view> nodes_without_plugin(const Survey& survey) {
  std::set<std::string_view> names;
  for (const Node* node : survey.gpu_nodes) {
    if (label_of(*node, "nvidia.com/gpu.workload.config").starts_with("vm-") ||
        label_of(*node, "nvidia.com/gpu.deploy.dra-driver") == "true")
      names.insert(node->name);
  }
  for (const Pod& pod : survey.cluster.pods) {
    if (!contains(pod.name, "dra-driver") || !contains(pod.name, "nvidia")) continue;
    const Node* node = survey.cluster.node(pod.node);
    if (node != nullptr && survey.chain.pod_on(*node, Component::device_plugin) == nullptr) names.insert(node->name);
  }
  return names;
}

bool is_being_changed(const Node& node) {
  const std::string_view upgrade = label_of(node, "nvidia.com/gpu-driver-upgrade-state");
  const std::string_view mig = label_of(node, "nvidia.com/mig.config.state");
  return mig == "pending" || mig == "rebooting" ||
         !holds(std::array<std::string_view, 4>{"", "upgrade-done", "upgrade-failed", "upgrade-required"}, upgrade);
}

// A pod that is not in a partial input may run all the same.
bool may_be_unread(const Site& site, const BrokenLink& link) {
  const bool is_missing = link.state == State::unseen || link.state == State::absent;
  return is_missing && (!site.knows("Pod") || !site.unreadable.empty());
}

void explain_none(const Survey& survey, const Node& node, LintLog& log) {
  const auto link = survey.chain.first_broken(node);
  Remark remark{
      node.is_cordoned ? Severity::warning : Severity::critical, "k8s-gpus-not-offered", {std::string(node.name)}};
  const std::string what =
      node.is_cordoned ? "A cordoned node has GPUs and offers none" : "A Ready node has GPUs and offers none";
  if (!link) {
    remark.summary = what + ", though its device plugin runs";
    remark.fix = plugin_log_fix(survey, node,
                                "The plugin found no healthy GPU, or did not register with the kubelet. Run gpuward "
                                "check on the node, and read the log:");
  } else if (may_be_unread(survey.site, *link)) {
    remark.summary = what;
    remark.fix = "See which of its driver, toolkit and device plugin pods is not running:\nkubectl get pods -A " +
                 shell_word(fmt::format("--field-selector=spec.nodeName={}", node.name));
  } else {
    remark.summary = fmt::format("{}: {}", what, link->summary);
    remark.fix = link->fix;
    remark.evidence = evidence_of(*link);
    if (link->state == State::disabled || link->state == State::paused) remark.severity = Severity::info;
    if (link->state == State::unseen && !survey.site.is_live)
      log.skip("the first broken link",
               "the input has none of the GPU Operator's pods; add the output of: kubectl get pods -A -o json");
  }
  // A driver that keeps crashing is no upgrade in progress.
  const bool crashes = link && link->pod != nullptr && contains(link->summary, "BackOff");
  if (is_being_changed(node) && !crashes) {
    remark.severity = Severity::info;
    remark.summary += ", while its driver or MIG layout is being changed";
  }
  log.add(std::move(remark));
}

void check_count(const Survey& survey, const Node& node, LintLog& log) {
  const auto report = [&](std::int64_t offered, std::int64_t present, std::string_view resource, std::string_view why) {
    log.add({Severity::warning,
             "k8s-gpus-not-offered",
             {std::string(node.name)},
             fmt::format("A node offers {} of its {} {}: {}", offered, present, resource, why),
             plugin_log_fix(survey, node,
                            "Run gpuward check on the node. Once the GPU is sound, restart the device plugin's pod. "
                            "Its log says which GPU it is:")});
  };
  for (const auto& [resource, offered] : node.allocatable.list) {
    // A resource at 0 is left over from an earlier layout.
    if (is_gpu_resource(resource) && offered > 0 && offered < node.capacity.of(resource))
      return report(offered, node.capacity.of(resource), resource,
                    "the device plugin holds the others to be unhealthy");
  }
  const std::int64_t whole = node.allocatable.of(kWholeGpu);
  const std::int64_t counted = number_in_label(node, "nvidia.com/gpu.count");
  const bool may_be_divided =
      label_of(node, "nvidia.com/mig.strategy") == "mixed" && label_of(node, "nvidia.com/mig.config") != "all-disabled";
  if (whole == node.allocatable.gpus() && whole < counted && !may_be_divided)
    report(whole, counted, kWholeGpu, "feature discovery counted more than the device plugin found");
}

void check_components(const Survey& survey, const Node& node, LintLog& log) {
  const auto link = survey.chain.first_broken(node);
  if (!link || link->state != State::failing || is_being_changed(node)) return;
  log.add({Severity::warning,
           "k8s-operator-component",
           {std::string(node.name)},
           fmt::format("A node still offers GPUs, but {}", link->summary),
           link->fix,
           evidence_of(*link)});
}

void check_for_any(const Survey& survey, LintLog& log) {
  Remark remark{Severity::warning,
                "k8s-gpus-not-offered",
                {},
                "Workloads ask for GPUs, and no node has the resource or the labels of a GPU node",
                "Unless an autoscaler is to add such nodes, install the GPU Operator, or see why its pods do not "
                "run:\nkubectl get daemonsets -A -o wide"};
  for (const Workload& workload : survey.workloads) {
    if (workload.asks_for_gpus() && gpu_request(*workload.pattern).resource.starts_with("nvidia.com/") &&
        !workload.waiting().empty())
      remark.subjects.push_back(workload.title());
  }
  if (!remark.subjects.empty()) log.add(std::move(remark));
  log.skip("GPU nodes", "no node has an NVIDIA resource, or the labels of a node with NVIDIA's GPUs");
}

}  // namespace

std::vector<Evidence> evidence_of(const BrokenLink& link) {
  constexpr std::size_t kLongestQuote = 300;
  if (link.pod == nullptr) return {};
  const auto telling =
      std::ranges::find_if(link.pod->containers, [](const Container& each) { return !each.message.empty(); });
  const std::string_view said = telling == link.pod->containers.end() ? link.pod->scheduler_said : telling->message;
  return {{"pod " + link.pod->full_name(), std::string(said.substr(0, kLongestQuote))}};
}

void check_offers(const Survey& survey, LintLog& log) {
  if (survey.gpu_nodes.empty()) return check_for_any(survey, log);
  const std::set<std::string_view> exempt = nodes_without_plugin(survey);
  const bool plugin_is_off = survey.site.policy && !survey.site.policy->runs_plugin &&
                             survey.chain.any_pod(Component::device_plugin) == nullptr;
  Nodes not_ready;
  Nodes otherwise_served;
  for (const Node* node : survey.gpu_nodes) {
    if (!node->is_ready()) {
      not_ready.push_back(node);
    } else if (node->allocatable.gpus() > 0) {
      check_count(survey, *node, log);
      check_components(survey, *node, log);
    } else if (plugin_is_off || exempt.contains(node->name)) {
      otherwise_served.push_back(node);
    } else if (!defeats_single(*node)) {
      explain_none(survey, *node, log);
    }
  }
  if (!not_ready.empty()) log.skip(some_of(names_of(not_ready)), "not Ready, so what they offer says nothing");
  if (!otherwise_served.empty())
    log.skip(some_of(names_of(otherwise_served)),
             "their GPUs are given out without the device plugin, as to virtual machines or by resource claims");
}

}  // namespace gpuward::k8s::setup
