#pragma once

#include <string>
#include <string_view>

#include "slurm/why/cluster.h"

namespace gpuward::why_job {

// The least that a job can run on. Where Slurm is free to choose, these are lower bounds, so that a node found too
// small really is.
struct Request {
  explicit Request(const Job& job);

  std::int64_t nodes = 1;
  std::int64_t cpus = 1;  // of all nodes together
  std::int64_t cpus_per_node = 1;
  std::int64_t memory_per_node = 0;  // MiB
  Amounts gres_per_node;
  Amounts gres;  // of all nodes together
};

// "2 nodes, 16 CPUs, 8 v100 GPUs, for 01:00:00"
std::string request_text(const Job& job);

// Whether a node with the listed features meets a --constraint. Counts, as in "a*2", are taken as met.
bool has_features(std::string_view listed, std::string_view constraint);

}  // namespace gpuward::why_job
