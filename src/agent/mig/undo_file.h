#pragma once

#include <string>
#include <vector>

#include "mig/plan.h"

namespace gpuward::mig {

// The old layouts of the GPUs that are being changed, as a config for mig-parted. What stays in it is from a change
// that was killed, or that could not be undone.
class UndoFile {
 public:
  explicit UndoFile(const std::string& state_dir);

  static std::string path_in(const std::string& state_dir) { return state_dir + "/mig-undo.yaml"; }

  // A GPU that is in the file already keeps its older layout there.
  [[nodiscard]] Result<void> add(const std::vector<GpuState>& gpus) const;

  void put_back() const;                                 // as it was found
  void settle(const std::vector<GpuPlan>& plans) const;  // these have reached their goals

 private:
  [[nodiscard]] Result<void> write(const NamedConfig& config) const;

  std::string path_;
  NamedConfig found_{"before"};
};

}  // namespace gpuward::mig
