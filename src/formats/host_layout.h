#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/hardware.h"

namespace gpuward {

// Picks a node's CPUs, memory and MIG device numbers from among any other lines. It reads lscpu (plain, -e and -p),
// slurmd -C, /proc/meminfo and /proc/driver/nvidia-caps/mig-minors.
class HostLayoutReader {
 public:
  // False for a line that says nothing of these.
  bool read(std::string_view line);

  void add_to(Hardware& hardware) const;

 private:
  bool read_lscpu(std::string_view line);
  bool read_cpu_table(std::string_view line);
  bool read_slurmd(std::string_view line);
  [[nodiscard]] std::vector<CpuSet> sockets_from_numa(const CpuLayout& layout) const;

  Text host_;
  Number sockets_;
  Number cores_per_socket_;
  Number threads_per_core_;
  Number memory_mib_;
  std::map<std::int64_t, CpuSet> numa_cpus_;
  std::vector<std::string> columns_;  // of the table that is being read
  std::vector<CpuPlace> places_;
  std::map<std::string, std::int64_t> mig_minors_;
};

}  // namespace gpuward
