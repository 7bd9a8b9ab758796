#pragma once

#include "base/time.h"
#include "config/hosts.h"

namespace gpuward {

struct JobsConfig {
  Seconds interval{10};
  Seconds slurm_poll{60};
  Seconds keep{90 * 86400};
  std::int64_t max_mib = 512;
  Text docker_socket;  // empty for none
  Text job_mapping_dir;
  bool admin_comment = false;

  // How dcgm-exporter's series show pods.
  bool pod_uid_label = false;
  bool pod_shares = false;              // each pod's own utilisation and memory, in place of its device's
  std::vector<std::string> pod_labels;  // patterns for the keys of the pods' own labels
};

// The table [jobs].
JobsConfig read_jobs_config(Section& top);

}  // namespace gpuward
