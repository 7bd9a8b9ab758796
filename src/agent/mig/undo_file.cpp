#include "agent/mig/undo_file.h"

#include <algorithm>
#include <cstdio>

#include "base/files.h"
#include "formats/mig_parted.h"
#include "sources/mig_config_file.h"

namespace gpuward::mig {

UndoFile::UndoFile(const std::string& state_dir) : path_(path_in(state_dir)) {
  if (const auto configs = read_parted_configs(path_)) found_ = configs->front();
}

Result<void> UndoFile::add(const std::vector<GpuState>& gpus) const {
  NamedConfig config = found_;
  for (const GpuState& state : gpus) {
    const std::int64_t index = state.gpu.index.value_or(0);
    if (found_.entry_for(index, state.id) == nullptr)
      config.entries.push_back({.indexes = std::vector{index}, .goal = {state.is_enabled(), devices_in(state.layout)}});
  }
  return write(config);
}

void UndoFile::put_back() const {
  static_cast<void>(write(found_));
}

void UndoFile::settle(const std::vector<GpuPlan>& plans) const {
  NamedConfig config = found_;
  std::erase_if(config.entries, [&](const ConfigEntry& entry) {
    return std::ranges::any_of(plans, [&](const GpuPlan& plan) {
      return plan.goal && entry.indexes == std::vector{plan.state.gpu.index.value_or(0)};
    });
  });
  static_cast<void>(write(config));
}

Result<void> UndoFile::write(const NamedConfig& config) const {
  if (config.entries.empty()) {
    static_cast<void>(std::remove(path_.c_str()));
    return {};
  }
  const auto written = replace_file(path_, [&](int fd) { return write_all(fd, write_parted_configs({config})); });
  return written ? written : fail("cannot write {}: {}", path_, written.error().message);
}

}  // namespace gpuward::mig
