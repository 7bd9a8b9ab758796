#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/gpu.h"

// How a node is built: which CPUs each GPU is near, and which GPUs are linked.

namespace gpuward {

constexpr int kMostCpus = 65'536;

// Sorted numbers, each once.
using CpuSet = std::vector<int>;

// "0-15,32-47"
std::optional<CpuSet> parse_cpu_list(std::string_view text);

struct CpuLayout {
  int sockets = 1;
  int cores_per_socket = 1;
  int threads_per_core = 1;
  std::vector<CpuSet> socket_cpus;  // the kernel's CPU numbers, in hwloc's order of sockets; empty if not known

  [[nodiscard]] int cores() const { return sockets * cores_per_socket; }
  [[nodiscard]] int threads() const { return cores() * threads_per_core; }

  // The logical sockets that hold these CPUs; none if that cannot be told.
  [[nodiscard]] std::vector<int> sockets_of(const CpuSet& cpus) const;

  // "16-31": logical core numbers, which count cores and not threads, and have no gaps.
  [[nodiscard]] std::string cores_of(int first_socket, int last_socket) const;
};

// Nothing for figures that no machine has.
std::optional<CpuLayout> make_cpu_layout(Number sockets, Number cores_per_socket, Number threads_per_core);

struct CpuPlace {
  int cpu = 0;
  std::int64_t package = 0;  // any ids: they can be sparse
  std::int64_t core = 0;
};

// Nothing if the sockets are unlike, as with CPUs offline.
std::optional<CpuLayout> layout_from_places(std::vector<CpuPlace> places);

struct PlacedGpu {
  Gpu gpu;
  std::vector<int> sockets;  // logical; empty if not known
  std::vector<int> nvlinks;  // to each of Hardware::gpus, directly or through switches; empty if not known
};

struct Hardware {
  Text host;
  std::vector<PlacedGpu> gpus;  // in PCI order
  std::optional<CpuLayout> cpus;
  Number memory_mib;
  std::map<std::string, std::int64_t> mig_minors;  // "gpu0/gi1/access" is /dev/nvidia-caps/nvidia-capN

  [[nodiscard]] bool knows_minors() const;
  [[nodiscard]] const PlacedGpu* gpu_with_minor(Number minor) const;
};

// As nvidia-smi topo -m counts them: through switches, a pair has the links of the lesser of the two.
int nvlinks_between(const Gpu& from, const Gpu& to);

// 3 for "/dev/nvidia3".
Number minor_in_path(std::string_view path);

}  // namespace gpuward
