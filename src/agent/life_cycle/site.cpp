#include "agent/life_cycle/site.h"

#include "base/environment.h"
#include "base/files.h"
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

bool Site::has_scheduler() const {
  return config.remedy.policy.mode != Mode::report || slurm_conf();
}

SlurmTools Site::slurm_tools() const {
  return {.folder = config.slurm.folder.value_or(""), .conf_file = config.slurm.conf.value_or("")};
}

std::unique_ptr<Scheduler> Site::scheduler() const {
  return std::make_unique<SlurmScheduler>(slurm_tools());
}

std::string Site::node_name() const {
  if (const Text name = config.slurm.node ? config.slurm.node : environment_variable("SLURMD_NODENAME")) return *name;
  const std::string host = read_host_name(root).value_or("");
  return host.substr(0, host.find('.'));
}

}  // namespace gpuward
