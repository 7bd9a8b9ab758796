#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/gres_plan.h"
#include "model/hardware.h"

namespace gpuward::slurm_conf {

struct GresOptions {
  std::string nodes;     // a host list; if empty, the hardware's own name
  std::string type;      // for whole GPUs, in place of the name
  bool central = false;  // start each line with NodeName, for a file that all nodes share
};

// `excluded` are positions in Hardware::gpus. Fails when no sound file can be written from what is known.
Result<GresPlan> plan_gres(const Hardware& hardware, const std::vector<std::size_t>& excluded,
                           const GresOptions& options);

// The type that Slurm's AutoDetect gives: "nvidia_a100-sxm4-40gb", "nvidia_a100-sxm4-40gb_3g.20gb". Empty if not known.
std::string detected_type(const Gpu& gpu);
std::string detected_type(const Gpu& gpu, const MigDevice& device);

// "Sockets=2 CoresPerSocket=16 ThreadsPerCore=4"
std::string cpu_settings(const CpuLayout& layout);

// A little less than there is: a new kernel or firmware that takes a few MiB would otherwise make the node invalid.
constexpr std::int64_t memory_to_promise(std::int64_t mib) {
  return mib - mib / 100;
}

}  // namespace gpuward::slurm_conf
