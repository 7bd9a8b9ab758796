#pragma once

#include <string>
#include <vector>

#include "model/life_cycle.h"
#include "store/shared_database.h"

namespace gpuward {

// This node's place in its life cycle, and the steps that led there.
class LifeCycleStore {
 public:
  explicit LifeCycleStore(std::string state_dir);

  [[nodiscard]] Result<LifeCycle> read_state() const;
  [[nodiscard]] Result<std::vector<Step>> read_steps(std::int64_t after_id = 0) const;  // oldest first
  [[nodiscard]] Result<void> write(const LifeCycle& state, const std::vector<Step>& new_steps) const;
  [[nodiscard]] SharedDatabase::Stamp stamp() const { return database_.stamp(); }

 private:
  SharedDatabase database_;
};

}  // namespace gpuward
