#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/nvml_process.h"
#include "model/active_test.h"

namespace gpuward {

// Samples the GPUs through NVML, in a process of its own, for as long as tests load them.
class GpuWatch {
 public:
  struct Xid {
    PciAddress device;
    std::int64_t code = 0;
  };

  // Forgets the samples so far. Starts the process if it is not running.
  void begin_test();
  void attend();
  [[nodiscard]] int output() { return process_ ? process_->child().output() : -1; }

  // "reached 92 C; its limit is 92 C", if it has since the test began.
  [[nodiscard]] Text overheating_of(const std::string& uuid) const;
  [[nodiscard]] Number hottest_of(const std::string& uuid) const;
  [[nodiscard]] Seconds silence_of(const std::string& uuid) const;
  [[nodiscard]] TestLoad load_of(const std::string& uuid) const;
  [[nodiscard]] std::vector<Xid> take_xids() { return std::exchange(xids_, {}); }

 private:
  struct Samples {
    TestLoad load;
    std::vector<double> power_w;
    std::vector<std::int64_t> sm_clock_mhz;
    Text overheating;
    double newest_at = 0;
  };

  void take(const Gpu& gpu);

  std::optional<NvmlProcess> process_;
  std::map<std::string, Samples> samples_;  // by UUID
  std::vector<Xid> xids_;
  double began_at_ = 0;
};

// Adds the errors that a GPU counted between two readings.
void add_errors_between(const Gpu& before, const Gpu& after, TestLoad& load);

}  // namespace gpuward
