#include "cli/exporter_options.h"

#include "base/environment.h"
#include "base/text.h"

namespace gpuward {
namespace {

bool is_on(bool flag, const char* variable) {
  const std::string value = to_lower(environment_variable(variable).value_or(""));
  return flag || value == "true" || value == "t" || value == "1";
}

Text given(const std::string& option, const char* variable) {
  return option.empty() ? environment_variable(variable) : option;
}

}  // namespace

std::vector<Option> ExporterOptions::options() {
  return {
      {"-f,--counters", &counters, "Export the fields in this counters file of dcgm-exporter's", "FILE"},
      {"--hpc-job-mapping-dir", &job_mapping, "Take hpc_job labels from dcgm-exporter's folder too", "DIR"},
      {"--pod-resources-kubelet-socket", &kubelet_socket, "The kubelet's socket, under --root", "PATH"},
      {"--kubernetes-enable-pod-uid", &pod_uid, "Label series with pod_uid too"},
      {"--kubernetes-enable-pod-labels", &pod_labels, "Label series with their pods' own labels too"},
      {"--kubernetes-pod-label-allowlist-regex", &pod_label_patterns, "Only with those whose keys match", "A,B"},
      {"--kubernetes-virtual-gpus", &virtual_gpus, "Give each pod its own share of utilisation and memory"},
      {"-k,--kubernetes,--kubernetes-enable-dra", &asks_for_the_default, "Label series with pods, as is done anyway"}};
}

void ExporterOptions::apply_to(Config& config) const {
  if (!counters.empty()) config.agent.counters_file = counters;
  JobsConfig& jobs = config.jobs;
  if (!job_mapping.empty() || !jobs.job_mapping_dir)
    jobs.job_mapping_dir = given(job_mapping, "DCGM_HPC_JOB_MAPPING_DIR");
  std::string& socket = config.kubernetes.pod_resources;
  if (!kubelet_socket.empty() || socket == KubernetesConfig{}.pod_resources)
    socket = given(kubelet_socket, "DCGM_POD_RESOURCES_KUBELET_SOCKET").value_or(socket);

  // dcgm-exporter's series of shares always have the UID.
  jobs.pod_shares = jobs.pod_shares || is_on(virtual_gpus, "KUBERNETES_VIRTUAL_GPUS");
  jobs.pod_uid_label =
      jobs.pod_uid_label || jobs.pod_shares || is_on(pod_uid, "DCGM_EXPORTER_KUBERNETES_ENABLE_POD_UID");
  if (!is_on(pod_labels, "DCGM_EXPORTER_KUBERNETES_ENABLE_POD_LABELS")) return;
  const Text patterns = given(pod_label_patterns, "DCGM_EXPORTER_KUBERNETES_POD_LABEL_ALLOWLIST_REGEX");
  if (!patterns && !jobs.pod_labels.empty()) return;
  const std::string list = patterns.value_or(".");
  const std::vector<std::string_view> each = split(list, ',');
  jobs.pod_labels.assign(each.begin(), each.end());
}

}  // namespace gpuward
