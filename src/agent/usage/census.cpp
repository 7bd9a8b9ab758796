#include "agent/usage/census.h"

#include <algorithm>
#include <ctime>

#include "agent/usage/lab_survey.h"
#include "base/lists.h"
#include "base/text.h"
#include "sources/host_use.h"
#include "sources/processes.h"
#include "store/lab_store.h"

namespace gpuward {
namespace {

double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// For a process that has left its step's daemon behind, where Slurm uses no cgroups. Anyone can set the variable, so it
// counts only for a job of the process's own user.
Text job_in_environment(const CensusPlan& plan, const Occupant& who) {
  std::vector<const JobRecord*> jobs = plan.ledger.awaiting_their_end(WorkloadKind::slurm);
  std::erase_if(jobs, [&](const JobRecord* job) { return !who.uid || job->workload.uid != who.uid; });
  const Text id = jobs.empty() ? std::nullopt : read_process_variable(plan.root, who.pid, "SLURM_JOB_ID");
  return std::ranges::any_of(jobs, [&](const JobRecord* job) { return job->workload.ref.id == id; }) ? id
                                                                                                     : std::nullopt;
}

// A PID may have gone to another process since the last look.
bool is_still(const Occupant& known, const CensusPlan& plan) {
  const auto stat = read_process_stat(plan.root, known.pid);
  return !stat || std::to_string(stat->started_at) == known.run;
}

void identify(std::int64_t pid, const CensusPlan& plan, DockerSurvey* docker, Census& census) {
  auto [who, scopes] = locate_process(plan.root, pid);
  if (!who.owner && !who.run.empty()) {
    if (const Text container = docker != nullptr ? docker->container_of(pid) : std::nullopt) {
      who.owner = {WorkloadKind::docker, *container};
    } else if (const Text job = job_in_environment(plan, who)) {
      who.owner = {WorkloadKind::slurm, *job};
    }
    if (who.owner) scopes.front().ref = *who.owner;
    who.is_system = who.is_system && !who.owner;
  }
  if (docker != nullptr && who.owner && who.owner->kind == WorkloadKind::docker) docker->describe(who.owner->id);
  append(census.news.scopes, std::move(scopes));
  census.occupants.push_back(std::move(who));
}

}  // namespace

void take_census(CensusPlan plan, const std::function<void(const Census&)>& so_far) {
  Census census{.docker = std::move(plan.docker)};
  if (plan.spool_folder) census.steps = list_local_steps(*plan.spool_folder, plan.slurm_node);
  const auto lab = plan.lab_state_dir ? LabStore(*plan.lab_state_dir).read() : lab::Lab{};
  if (lab) forget_adopted(*lab, plan.ledger, census.docker);
  std::optional<DockerSurvey> docker;
  if (plan.docker_socket) {
    docker.emplace(*plan.docker_socket, plan.root, plan.gpus, plan.ledger, census.docker, census.news);
    census.docker_has_answered = docker->look();
  }
  if (lab) name_groups(*lab, census.news.sightings);
  so_far(census);

  const bool owners_are_new = plan.has_new_workloads || !census.news.is_empty();
  for (const auto& [pid, known] : plan.ledger.occupants()) {
    if (!known || (owners_are_new && !known->owner) || !is_still(*known, plan))
      identify(pid, plan, docker ? &*docker : nullptr, census);
  }
  if (lab) name_groups(*lab, census.news.sightings);
  if (!census.occupants.empty()) so_far(census);
  if (plan.lab_state_dir) {
    census.lab = lab ? survey_lab(*lab, plan, census) : lab::Survey{.problem = lab.error().message};
    so_far(census);
  }

  plan.scopes.add(census.news.scopes);
  if (!plan.looks_at_host || plan.scopes.all().empty()) return;
  const double cpu_before = cpu_seconds();
  HostLook& host = census.host.emplace(HostLook{precise_time_now(), read_node_counters(plan.root)});
  for (const auto& [ref, scope] : plan.scopes.all())
    host.workloads.push_back({ref, read_host_counters(plan.root, scope)});
  census.host_cpu_s = cpu_seconds() - cpu_before;
  so_far(census);
}

}  // namespace gpuward
