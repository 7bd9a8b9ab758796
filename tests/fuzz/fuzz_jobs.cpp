// Any bytes, as each thing that the accounting reads: the kernel's files, Docker's and Slurm's answers, a user's query
// and a stored record.

#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "codec/status_codec.h"
#include "docker/container.h"
#include "formats/proc_files.h"
#include "slurm/node_jobs.h"
#include "views/job_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpuward;  // NOLINT(google-build-using-namespace)
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  parse_process_stat(text);
  parse_node_counters(text, text);
  count_of_ranges(text);
  for (const std::string& folder : parse_cgroup_place(text).value_or(CgroupPlace{}).folders) {
    if (contains(folder, "/../")) std::abort();
  }
  static_cast<void>(docker::choose_api_version(text));
  static_cast<void>(docker::parse_container_ids(text));
  static_cast<void>(docker::parse_container(text));
  docker::parse_events(text);
  parse_node_job(text, "1", "node-40");
  static_cast<void>(from_json<JobQuery>(text));
  if (const auto record = from_json<JobRecord>(text)) {
    const JobAnswer answer{.record = *record};
    const std::string output = render_job_text(answer, {}) + render_job_json(answer) + render_job_csv(answer) +
                               render_comparison_text(answer, answer, {});
    if (contains(output, "\x1b")) std::abort();
  }
  return 0;
}
