#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuward {

// The minor numbers of a node's GPUs, from slurm.conf and the gres.conf beside it. Number N in SLURM_JOB_GPUS is entry
// N. Nothing when the files cannot tell: they are unreadable, the node has MIG instances or no GPUs, or AutoDetect is
// on, which sorts the GPUs by PCI address, and the records do not give File and Links.
std::optional<std::vector<std::int64_t>> configured_gpu_minors(const std::string& slurm_conf_path,
                                                               std::string_view node);

}  // namespace gpuward
