#include "model/gpu_use.h"

#include <fmt/core.h>

namespace gpuward {

// A container may hide the processes of others, but not the memory that they hold.
Text describe_use(const Gpu& gpu, const MigDevice* mig) {
  constexpr std::int64_t kIdleMib = 256;
  for (const GpuProcess& process : gpu.processes) {
    if (mig == nullptr || !process.gpu_instance || process.gpu_instance == mig->gpu_instance)
      return fmt::format("process {}{}", process.pid, process.name ? fmt::format(" ({})", *process.name) : "");
  }
  const Number used = mig != nullptr ? mig->memory_used_mib : gpu.memory_used_mib;
  // Drivers that do not tell their own reserve apart count it as used.
  const std::int64_t idle = mig == nullptr && !gpu.memory_reserved_mib ? 4 * kIdleMib : kIdleMib;
  return used > idle ? Text(fmt::format("something that holds {} MiB", *used)) : std::nullopt;
}

}  // namespace gpuward
