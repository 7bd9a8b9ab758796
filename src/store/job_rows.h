#pragma once

#include "model/job_report.h"
#include "store/sqlite.h"

// The table `jobs`, which has all that a report needs of each record. It holds whole numbers: milliseconds, joules, MiB
// and millionths.

namespace gpuward::job_rows {

constexpr std::string_view kColumns =
    "gpu_ms, wasted_ms, energy_j, uid, user, account, kind, started_ms, ended_ms, is_step, partition, name, id, alias, "
    "unique_id, restarts, elapsed_ms, gpus, utilization, sm_activity, memory_mib, peak_memory_mib, gap_ms, "
    "is_estimate, diagnoses, namespace, owner, containers, outcome";

void insert(Database& database, const JobRow& row, bool is_closed);
JobRow read(const Database::Row& row);  // of kColumns

Number milliseconds(Decimal seconds);

}  // namespace gpuward::job_rows
