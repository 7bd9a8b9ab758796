#include "agent/usage/pod_survey.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/lists.h"
#include "kubernetes/client.h"
#include "kubernetes/kubelet/pod_tally.h"
#include "sources/live_node.h"

namespace gpuward {
namespace {

using kubelet::PodEvidence;

constexpr Seconds kLongestCall{10};

std::vector<PodEvidence::Process> processes_in_pods(const PodSurveyPlan& plan) {
  std::vector<PodEvidence::Process> processes;
  for (const Gpu& gpu : plan.gpus) {
    for (const GpuProcess& process : gpu.processes) {
      const auto found = plan.ledger.occupants().find(process.pid);
      const Occupant* who = found == plan.ledger.occupants().end() ? nullptr : found->second.get();
      if (who != nullptr && !who->is_system && who->owner && who->owner->kind == WorkloadKind::pod)
        processes.push_back({who->owner->id, gpu.uuid.value_or(""), process.gpu_instance, who->started_at});
    }
  }
  return processes;
}

void keep_chosen_labels(const std::vector<std::string>& patterns, std::vector<kubelet::ApiPod>& pods) {
  constexpr std::size_t kMostLabels = 32;
  std::deque<RE2> compiled;
  for (const std::string& pattern : patterns) compiled.emplace_back(pattern, RE2::Quiet);
  for (kubelet::ApiPod& pod : pods) {
    std::erase_if(pod.labels, [&](const PodLabel& label) {
      return std::ranges::none_of(compiled, [&](const RE2& pattern) { return RE2::PartialMatch(label.key, pattern); });
    });
    pod.labels.resize(std::min(pod.labels.size(), kMostLabels));
  }
}

// Either list is of use without the other.
Text ask_api(const Site& site, bool needs_slices, PodEvidence& evidence) {
  k8s::Access access = site.kubernetes_access();
  access.timeout = std::min(site.config.timeout, kLongestCall);
  auto client = k8s::Client::open(access);
  if (!client) return client.error().message;
  Text problem;
  if (auto pods = kubelet::list_api_pods(*client, site.node_name())) {
    keep_chosen_labels(site.config.jobs.pod_labels, *pods);
    evidence.api_pods = std::move(*pods);
  } else {
    problem = pods.error().message;
  }
  if (!needs_slices) return problem;
  auto devices = kubelet::list_slice_devices(*client, site.node_name());
  if (!devices) return problem.value_or(devices.error().message);
  evidence.slice_devices = std::move(*devices);
  return problem;
}

}  // namespace

std::string kubelet_socket_of(const Site& site) {
  return site.root + site.config.kubernetes.pod_resources;
}

PodSurvey survey_pods(const PodSurveyPlan& plan) {
  const std::string& root = plan.site.root;
  const std::string socket = kubelet_socket_of(plan.site);
  auto listed = kubelet::list_pod_resources(socket, std::min(plan.site.config.timeout, kLongestCall));
  const kubelet::PodCgroups cgroups(root);
  const double now = precise_time_now();
  PodEvidence evidence{.now = now,
                       .booted_at = now - read_uptime(root).value_or(now),
                       .kubelet_started_at = kubelet::time_made(socket).value_or(now),
                       .log_folders = kubelet::list_log_folders(root),
                       .processes = processes_in_pods(plan),
                       .shows_cgroups = !cgroups.is_empty(),
                       .cgroup_of = [&](const std::string& uid) { return cgroups.read(uid); }};
  if (listed) evidence.listed = std::move(*listed);

  PodSurvey survey{.at = now};
  const std::vector<const JobRecord*> records = plan.ledger.announced(WorkloadKind::pod);
  kubelet::PodTally tally = tally_pods(evidence, plan.gpus, records);
  for (const std::string& subject : tally.subjects) {
    if (holds(plan.described, subject)) survey.described.push_back(subject);
  }
  if (plan.may_ask_api && (tally.has_endings || survey.described.size() < tally.subjects.size())) {
    survey.has_asked_api = true;
    survey.api_problem = ask_api(plan.site, tally.needs_slices, evidence);
    tally = tally_pods(evidence, plan.gpus, records);
    if (!survey.api_problem) survey.described = tally.subjects;
  }
  survey.news = std::move(tally.news);
  survey.running = std::move(tally.running);
  if (!listed) survey.news.problem = listed.error().message;
  return survey;
}

}  // namespace gpuward
