#include <algorithm>
#include <memory>
#include <set>

#include "agent/life_cycle/site.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "cli/why_pod.h"
#include "slurm/why/explain.h"
#include "slurm/why/job_id.h"
#include "slurm/why/live.h"
#include "slurm/why/saved.h"
#include "views/wait_views.h"

namespace gpuward {
namespace {

struct JobOptions {
  std::string id;
  std::vector<std::string> from;
  std::string timeout;
};

int print_answer(const WaitAnswer& answer, const CommonOptions& common, int status) {
  return print_result(common.json ? render_json(answer) : render_text(answer, stdout_style()), status);
}

int give_up(const std::string& id, const std::string& why, std::vector<Unchecked> gaps, const CommonOptions& common) {
  print_error(why);
  if (!common.json) return kExitUnknown;
  gaps.push_back({"job", why});
  return print_answer({.job = id, .main = {.summary = why, .certain = false}, .unchecked = std::move(gaps)}, common,
                      kExitUnknown);
}

// With no ID given: the first file's job, or else the pending ones, or else all.
std::vector<std::string> likely_ids(const why_job::SavedCluster& saved) {
  if (!saved.first_job.empty()) return {saved.first_job};
  const auto& jobs = saved.cluster.jobs;
  const bool some_wait = std::ranges::any_of(jobs, &why_job::Job::is_pending);
  std::set<std::string_view> seen;
  std::vector<std::string> ids;
  for (const why_job::Job& job : jobs) {
    if (job.is_pending() == some_wait && seen.insert(job.family).second) ids.push_back(job.family);
  }
  return ids;
}

int run_saved(JobOptions options, const CommonOptions& common) {
  // --from takes every word after it.
  if (options.id.empty() && options.from.size() > 1 && why_job::is_job_id(options.from.back()) &&
      !path_exists(options.from.back())) {
    options.id = options.from.back();
    options.from.pop_back();
  }
  const why_job::SavedCluster saved = why_job::read_saved(options.from);
  const why_job::Cluster& cluster = saved.cluster;
  for (const std::string& error : saved.errors) print_error(error);
  if (cluster.jobs.empty()) {
    return give_up(options.id,
                   fmt::format("no job was read from {}; save one with scontrol show job ID", some_of(options.from)),
                   cluster.gaps, common);
  }
  const std::vector<std::string> ids = options.id.empty() ? likely_ids(saved) : std::vector{options.id};
  if (ids.size() > 1) return usage_error(fmt::format("the input holds several jobs; name one of {}", some_of(ids, 20)));
  const auto jobs = why_job::find_jobs(cluster, ids.front());
  if (jobs.empty()) {
    return give_up(options.id,
                   fmt::format("job {} is not in the input, which has {}", options.id, some_of(likely_ids(saved))),
                   cluster.gaps, common);
  }
  const WaitAnswer answer = why_job::explain(cluster, jobs, cluster.latest);
  return print_answer(answer, common, saved.errors.empty() ? answer.exit_status() : kExitUnknown);
}

int run_live(const JobOptions& options, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  SlurmTools tools = Site{*config, common.root}.slurm_tools();
  if (!options.timeout.empty()) {
    const auto timeout = choose_timeout(options.timeout, {});
    if (!timeout) return usage_error(timeout.error().message);
    tools.timeout = *timeout;
  }
  const auto cluster = why_job::read_live(tools, options.id);
  if (!cluster) return give_up(options.id, cluster.error().message, {}, common);
  const auto jobs = why_job::find_jobs(*cluster, options.id);
  if (jobs.empty()) return give_up(options.id, fmt::format("scontrol did not show job {}", options.id), {}, common);
  const WaitAnswer answer = why_job::explain(*cluster, jobs, why_job::wall_clock(unix_time_now()));
  return print_answer(answer, common, answer.exit_status());
}

int run_job(JobOptions options, const CommonOptions& common) {
  if (options.id.empty() && options.from.empty()) return usage_error("give a job's ID, or saved output with --from");
  if (!options.id.empty() && !why_job::is_job_id(options.id)) {
    return usage_error(fmt::format("'{}' is no job ID, such as 4211, 4211_7 or 4211+1{}", options.id,
                                   path_exists(options.id) ? "; to read that file, put --from before it" : ""));
  }
  if (const auto first = options.id.find_first_not_of('0'); first != std::string::npos) options.id.erase(0, first);
  return options.from.empty() ? run_live(options, common) : run_saved(std::move(options), common);
}

Command job_command() {
  const auto options = std::make_shared<JobOptions>();
  return {
      .name = "job",
      .summary = "Say why a Slurm job is pending, and what would start it",
      .examples = R"(  gpuward why job 4211                          ask the cluster
  gpuward why job 4211_7                        one task of an array
  gpuward why job --from job.txt nodes.txt      saved output of scontrol, squeue or sinfo
  scontrol show job | gpuward why job 4211 --from -

Exit status: 0 not pending, 1 waiting helps or may, 2 someone must act, 3 unknown or unreadable input, 64 usage error.)",
      .options = {{"ID", &options->id, "The job; with --from, needed only if the input has several"},
                  {"--from", &options->from, "Read saved output: files, folders, archives, or - for standard input",
                   "PATH"},
                  {"--timeout", &options->timeout, "Wait this long for each answer from Slurm (default 15s)", "TIME"}},
      .run = [options](const CommonOptions& common) { return run_job(*options, common); },
  };
}

}  // namespace

Command why_command() {
  return {
      .name = "why",
      .summary = "Say why work is waiting, and the fix",
      .examples = "  gpuward why job 4211\n  gpuward why pod train-0 -n research",
      .subcommands = {job_command(), why_pod_command()},
  };
}

}  // namespace gpuward
