#pragma once

#include <cstddef>
#include <map>
#include <random>
#include <span>
#include <string>

#include "cuda/kernels.h"

namespace stand_in {

// One device as CUDA sees it: real memory, real kernels, the scenario's faults, and a clock of its own. That clock runs
// by the work done, so that speeds do not depend on how busy the machine is.
class FakeGpu {
 public:
  FakeGpu(unsigned index, std::string uuid) : index_(index), uuid_(std::move(uuid)) {}

  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] const std::string& uuid() const { return uuid_; }
  [[nodiscard]] double clock_s() const { return clock_s_; }
  [[nodiscard]] bool is_hung() const { return is_hung_; }
  [[nodiscard]] bool holds(const void* start, std::size_t bytes) const;
  [[nodiscard]] std::size_t total_bytes() const;
  [[nodiscard]] std::size_t free_bytes() const { return total_bytes() - used_; }

  void* allocate(std::size_t bytes);  // nothing is ever freed: gpuward leaves that to the end of its process
  void launch(const CpuKernel& kernel, Grid grid, const void* arguments);

  // `other` is the index of a peer, or "host". Faults of the link are the sender's.
  void send(void* to, const void* from, std::size_t bytes, const std::string& other);
  void receive_from_host(void* to, const void* from, std::size_t bytes);
  void apply_stuck_bit();

 private:
  void map_memory();
  void spend(double seconds);
  void carry(void* to, const void* from, std::size_t bytes, const std::string& link, double gb_per_s);

  unsigned index_;
  std::string uuid_;
  std::span<char> memory_;
  std::size_t used_ = 0;
  std::map<std::string, unsigned, std::less<>> uses_;  // of each kernel and link
  double clock_s_ = 0;
  bool is_hung_ = false;
  std::minstd_rand noise_{std::random_device{}()};
};

constexpr double kClockKhz = 1'980'000;
constexpr double kMemoryClockKhz = 2'619'000;
constexpr double kMemoryBusBits = 5120;
constexpr double kMultiprocessors = 2;

}  // namespace stand_in
