#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/hardware.h"
#include "model/report.h"
#include "slurm/conf/conf_file.h"
#include "slurm/conf/version.h"

namespace gpuward::slurm_conf {

struct Configuration {
  ConfFile slurm;
  ConfFile gres;
  ConfFile cgroup;
};

// slurm.conf, which must exist, and the files beside it.
Result<Configuration> read_configuration(const std::string& slurm_conf_path, const std::string& root,
                                         const FileLoader& load);

// What is known of one node apart from its configuration. Any of it can be missing.
struct Machine {
  Hardware hardware;
  std::optional<std::set<std::string>> devices;  // all the device files that exist
  Text live_root;                                // the node is this one, with its files under here
  Text driver_error;                             // why this node's GPUs could not be read

  [[nodiscard]] bool is_known() const { return devices || live_root || hardware.cpus || !hardware.gpus.empty(); }
  [[nodiscard]] Flag has_device(const std::string& path) const;
};

struct LintOptions {
  Release release = kNewestKnown;
  std::string node;          // judge this one only; if empty, all
  std::string machine_node;  // which node `machine` is; if empty, the GPU nodes, provided that they are alike
  Machine machine;
};

// The name under which slurm.conf knows a host.
Text node_name_of_host(const ConfFile& slurm, std::string_view host);

// Fails only on a configuration that is too large to judge.
Result<NodeReport> lint_configuration(const Configuration& conf, const LintOptions& options);

// `bytes` are the script as it was saved. Without a configuration, it is judged by itself.
Result<NodeReport> lint_batch_script(const std::string& path, std::string bytes, const Configuration* conf,
                                     Release release);

}  // namespace gpuward::slurm_conf
