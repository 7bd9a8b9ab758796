#pragma once

#include <memory>
#include <string>

#include "config/config.h"
#include "kubernetes/credentials.h"
#include "remedy/scheduler.h"
#include "slurm/tools.h"

namespace gpuward {

// This node, its files and its scheduler.
struct Site {
  const Config& config;
  std::string root;
  std::string state_dir;

  // Whether there is a scheduler to listen to. One is always expected where the mode allows action.
  [[nodiscard]] bool has_scheduler() const;
  [[nodiscard]] std::unique_ptr<Scheduler> scheduler() const;
  [[nodiscard]] bool is_on_kubernetes() const;
  [[nodiscard]] k8s::Access kubernetes_access() const;
  [[nodiscard]] SlurmTools slurm_tools() const;
  [[nodiscard]] Text slurm_conf() const;
  [[nodiscard]] std::string node_name() const;
};

}  // namespace gpuward
