#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mig/gpu_state.h"

namespace gpuward::mig {

// The instances of `layout` that `other` does not have in the same place.
Layout difference(const Layout& layout, const Layout& other);

// What is to become of one GPU.
struct GpuPlan {
  GpuState state;
  std::optional<Goal> goal;  // nothing to leave it alone
  bool is_enabled = false;
  Layout layout;

  Text obstacle;  // why the goal is impossible; the GPU then stays as it is
  std::vector<Devices> closest;

  [[nodiscard]] bool changes_mode() const;
  [[nodiscard]] bool changes() const;
};

GpuPlan plan_gpu(GpuState state, std::optional<Goal> goal);

// The GPUs as they will be. Those that have no MIG are not in it.
NamedConfig config_of(const std::vector<GpuPlan>& plans, std::string name);

// The stock configuration's name for them, else one that changes with the layout, since mig-manager acts only when its
// label does.
struct ConfigName {
  std::string text;
  bool is_stock = false;
};
ConfigName name_for(const std::vector<GpuPlan>& plans);

// What Kubernetes' device plugin offers under each of its MIG strategies.
struct Resources {
  std::map<std::string, int> mixed;
  std::optional<int> single;  // as nvidia.com/gpu; nothing where that strategy refuses the node
  int without_a_name = 0;     // parts of instances
};
Resources resources_of(const std::vector<GpuPlan>& plans);

}  // namespace gpuward::mig
