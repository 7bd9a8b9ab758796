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
};

// The table [jobs].
JobsConfig read_jobs_config(Section& top);

}  // namespace gpuward
