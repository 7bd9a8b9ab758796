#pragma once

#include <string>

#include "cli/hub_client.h"
#include "views/job_views.h"

namespace gpuward {

struct FleetJobsRequest {
  JobQuery query;
  Text node;
  Text other_id;  // to compare with
  JobFormat format = JobFormat::text;
};

// `gpuward jobs --hub`.
int show_fleet_jobs(HubClient& hub, const FleetJobsRequest& request);

// What `id`, which is that run, is compared with. A name against itself means the run before.
inline std::string id_to_compare(const Text& id, std::int64_t run, const std::string& other_id) {
  return id == other_id && run > 1 ? fmt::format("{}@{}", other_id.substr(0, other_id.find('@')), run - 1) : other_id;
}

}  // namespace gpuward
