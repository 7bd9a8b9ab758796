// Any bytes as Slurm's output, through the readers, the explanation and the views.

#include <cstdint>
#include <cstdlib>

#include "slurm/why/explain.h"
#include "slurm/why/job_id.h"
#include "slurm/why/read.h"
#include "views/wait_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace why_job = gpuward::why_job;
  why_job::Cluster cluster;
  static_cast<void>(read_output({reinterpret_cast<const char*>(data), size}, "input", cluster));
  if (cluster.jobs.empty()) return 0;
  for (const why_job::Job* job : {&cluster.jobs.front(), &cluster.jobs.back()}) {
    const auto jobs = find_jobs(cluster, job->id);
    if (jobs.empty()) std::abort();
    const gpuward::WaitAnswer answer = explain(cluster, jobs, cluster.latest);
    const std::string output = render_text(answer, {}) + render_json(answer);
    if (answer.main.summary.empty() || output.find('\x1b') != std::string::npos) std::abort();
  }
  return 0;
}
