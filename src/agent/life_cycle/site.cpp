#include "agent/life_cycle/site.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "kubernetes/loop/kubernetes_scheduler.h"
#include "slurm/slurm_scheduler.h"
#include "sources/live_node.h"

namespace gpuward {

Text Site::slurm_conf() const {
  if (config.slurm.conf) return config.slurm.conf;
  if (Text given = environment_variable("SLURM_CONF")) return given;
  // The last is slurmd's copy, on a node that has none of its own.
  for (const char* folder : {"/etc/slurm", "/etc/slurm-llnl", "/usr/local/etc", "/opt/slurm/etc", "/run/slurm/conf"}) {
    if (std::string path = root + folder + "/slurm.conf"; path_exists(path)) return path;
  }
  return std::nullopt;
}

bool Site::is_on_kubernetes() const {
  const KubernetesConfig& given = config.kubernetes;
  if (config.remedy.scheduler) return config.remedy.scheduler == SchedulerKind::kubernetes;
  if (given.node || given.kubeconfig || given.context) return true;
  // A workstation with a kubeconfig is no node of that cluster.
  const bool is_a_node = environment_variable("NODE_NAME") || config.remedy.policy.mode != Mode::report;
  return is_a_node && (environment_variable("KUBECONFIG") || k8s::is_in_a_pod()) && !slurm_conf();
}

k8s::Access Site::kubernetes_access() const {
  return {config.kubernetes.kubeconfig, config.kubernetes.context};
}

bool Site::has_scheduler() const {
  return config.remedy.policy.mode != Mode::report || config.remedy.scheduler || slurm_conf() || is_on_kubernetes();
}

SlurmTools Site::slurm_tools() const {
  return {.folder = config.slurm.folder.value_or(""), .conf_file = config.slurm.conf.value_or("")};
}

std::unique_ptr<Scheduler> Site::scheduler() const {
  if (!is_on_kubernetes()) return std::make_unique<SlurmScheduler>(slurm_tools());
  return k8s::make_scheduler({kubernetes_access(), config.kubernetes.name_space, config.kubernetes.pool_label});
}

std::string Site::node_name() const {
  if (is_on_kubernetes()) {
    const Text name = config.kubernetes.node ? config.kubernetes.node : environment_variable("NODE_NAME");
    return name ? *name : to_lower(read_host_name(root).value_or(""));
  }
  if (const Text name = config.slurm.node ? config.slurm.node : environment_variable("SLURMD_NODENAME")) return *name;
  const std::string host = read_host_name(root).value_or("");
  return host.substr(0, host.find('.'));
}

}  // namespace gpuward
