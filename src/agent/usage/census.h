#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/usage/census_fields.h"
#include "agent/usage/docker_survey.h"
#include "agent/usage/scopes.h"
#include "codec/lab_fields.h"
#include "slurm/node_jobs.h"

namespace gpuward {

// What the node itself can tell of its workloads.
struct Census {
  std::vector<LocalStep> steps;
  DockerMemory docker;
  bool docker_has_answered = false;
  News news;
  std::vector<Occupant> occupants;  // those that are new, or of which more is known
  std::optional<HostLook> host;
  double host_cpu_s = 0;  // what that look cost
  std::optional<lab::Survey> lab;
};

struct CensusPlan {
  const std::string& root;
  const std::vector<Gpu>& gpus;
  const Ledger& ledger;
  Scopes scopes;
  Text docker_socket;
  DockerMemory docker;
  Text spool_folder;
  std::string slurm_node;
  bool has_new_workloads = false;  // to which a process without an owner may belong
  bool looks_at_host = false;
  Text lab_state_dir;  // if there is a lab
};

// Any part can block, so what there is so far is handed over after each.
void take_census(CensusPlan plan, const std::function<void(const Census&)>& so_far);

void for_each_field(Of<LocalStep> /*unused*/, auto&& visit) {
  visit("job", &LocalStep::job);
  visit("mark", &LocalStep::mark);
}

void for_each_field(Of<DockerMemory::Running> /*unused*/, auto&& visit) {
  visit("id", &DockerMemory::Running::id);
  visit("mount_namespace", &DockerMemory::Running::mount_namespace);
}

void for_each_field(Of<DockerMemory> /*unused*/, auto&& visit) {
  visit("api_version", &DockerMemory::api_version);
  visit("events_read_to", &DockerMemory::events_read_to);
  visit("running", &DockerMemory::running);
}

void for_each_field(Of<Census> /*unused*/, auto&& visit) {
  visit("steps", &Census::steps);
  visit("docker", &Census::docker);
  visit("docker_has_answered", &Census::docker_has_answered);
  visit("news", &Census::news);
  visit("occupants", &Census::occupants);
  visit("host", &Census::host);
  visit("host_cpu_s", &Census::host_cpu_s);
  visit("lab", &Census::lab);
}

}  // namespace gpuward
