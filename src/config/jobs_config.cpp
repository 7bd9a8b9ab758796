#include "config/jobs_config.h"

#include "config/section.h"

namespace gpuward {

JobsConfig read_jobs_config(Section& top) {
  JobsConfig config;
  top.table("jobs", [&](Section& section) {
    // Word of a workload that comes more than two minutes late would be too late for its samples.
    update(config.interval, section.duration("interval", Seconds(0.1), Seconds(60)));
    update(config.slurm_poll, section.duration("slurm_poll", Seconds(0.1), Seconds(90)));
    update(config.keep, section.duration("keep", Seconds(1), Seconds(3650 * 86400)));
    update(config.max_mib, section.integer("max_mib", 1, 1'000'000));
    update(config.admin_comment, section.flag("admin_comment"));
    config.docker_socket = section.text("docker_socket");
    config.job_mapping_dir = section.text("job_mapping_dir");
    update(config.pod_uid_label, section.flag("pod_uid_label"));
    update(config.pod_shares, section.flag("pod_shares"));
    config.pod_labels = section.texts("pod_labels");
  });
  return config;
}

}  // namespace gpuward
