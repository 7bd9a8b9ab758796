#include "slurm/admin_comment.h"

#include <algorithm>
#include <thread>

#include "base/text.h"
#include "slurm/node_jobs.h"

namespace gpuward {

// The controller has sent the job's end to the database before any epilog runs, so `scontrol update` would be too late.
Result<void> write_admin_comment(const SlurmTools& tools, const std::string& job, const std::string& node,
                                 std::string_view summary) {
  const auto known = ask_about_job(tools, job, node);
  if (!known) return fail(known.error());
  if (known->first_node != node) return {};
  if (known->admin_comment) return fail("job {} has an AdminComment already, which is left as it is", job);

  // slurmdbd puts this into SQL, and before 23.02 into lower case.
  std::string comment = "gpuward: " + to_lower(summary);
  std::erase_if(comment, [](char c) { return !is_letter(c) && !is_digit(c) && !contains(" .,:;%-", {&c, 1}); });
  // The number of an array's last task is that of the whole array too.
  const std::string id = known->workload.alias.value_or(job);
  // The database hears of a very short job a few seconds late, and then there is nothing to modify yet.
  constexpr int kAttempts = 4;
  for (int attempt = 1;; ++attempt) {
    const auto said =
        tools.run({"sacctmgr", "-i", "modify", "job", "where", "jobid=" + id, "set", "AdminComment=" + comment});
    if (said) return {};
    if (!contains(said.error().message, "Nothing modified")) return fail(said.error());
    if (attempt == kAttempts) return fail("Slurm's accounting does not have job {}, so it gets no AdminComment", id);
    std::this_thread::sleep_for(Seconds(2));
  }
}

}  // namespace gpuward
