#pragma once

#include <string>

#include "model/workload.h"

namespace gpuward {

// dcgm-exporter's job-mapping folder: a file for each GPU ("0") or GPU instance ("2.11"), with a job on each line.
// Whatever else is there is passed over.
JobsByDevice read_job_mapping(const std::string& folder);

}  // namespace gpuward
