#pragma once

#include "model/job_report.h"
#include "store/sqlite.h"

namespace gpuward {

// Memory grows with the number of groups, and not with that of the records.
JobAnswer list_jobs(Database& database, const JobQuery& query, const JobRowSink& sink);

// For a query with an id.
JobAnswer find_job(Database& database, const JobQuery& query);

}  // namespace gpuward
