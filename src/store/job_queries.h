#pragma once

#include "model/job_report.h"
#include "store/sqlite.h"

namespace gpuward {

// Memory grows with the number of groups, and not with that of the records.
JobAnswer list_jobs(Database& database, const JobQuery& query, const JobRowSink& sink);

// For a query with an id.
JobAnswer find_job(Database& database, const JobQuery& query);

void add_group(const JobGroup& group, JobGroup& total);

// The least is meant: a number is a job's before it is the start of a container's id, and that before it is a PID.
std::pair<bool, WorkloadKind> rank_as_match(const Workload& who, const std::string& id);

}  // namespace gpuward
