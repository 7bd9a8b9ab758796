#pragma once

#include <string>
#include <vector>

#include "config/hosts.h"
#include "model/life_cycle.h"

namespace gpuward {

enum class SchedulerKind { slurm, kubernetes };
constexpr auto names_of(SchedulerKind /*unused*/) {
  return std::to_array<std::string_view>({"slurm", "kubernetes"});
}

struct RemedyConfig {
  std::optional<SchedulerKind> scheduler;  // if not the one that is found
  RemedyPolicy policy;
  Seconds poll{60};  // between looks at the scheduler, while nothing is under way

  // Stopped for a reset if they are running, in this order. Fabric Manager joins them only when all GPUs are reset.
  std::vector<std::string> services{"nvidia-dcgm-exporter", "dcgm-exporter", "nvidia-dcgm", "nvsm",
                                    "nvidia-persistenced"};
};

struct SlurmConfig {
  Text node;    // this node's name in Slurm
  Text conf;    // the path of slurm.conf
  Text folder;  // of scontrol
  std::int64_t prolog_test = 0;
  Seconds leftover_wait{10};
};

// The tables [remedy] and [[remedy.command]].
RemedyConfig read_remedy_config(Section& top);
SlurmConfig read_slurm_config(Section& top);

}  // namespace gpuward
