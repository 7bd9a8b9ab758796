#pragma once

#include <string>
#include <vector>

#include "slurm/why/cluster.h"

namespace gpuward::why_job {

struct SavedCluster {
  Cluster cluster;
  std::vector<std::string> errors;  // each names its file
  std::string first_job;            // the array or job that the first file is about, if it is about one
};

// Files, folders, archives and "-". One that cannot be read costs only its own part.
SavedCluster read_saved(const std::vector<std::string>& paths);

}  // namespace gpuward::why_job
