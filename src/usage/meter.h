#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/census.h"

namespace gpuward {

struct ProcessLoad {
  std::int64_t pid = 0;
  Number memory_mib;
  Number utilization_percent;
  std::shared_ptr<const Occupant> who;  // once that is known
};

struct DeviceLoad {
  std::shared_ptr<const Device> device;
  GpuMeasures<Decimal> readings;
  bool is_estimate = false;
  std::vector<ProcessLoad> processes;
  double silent_s = 0;  // for which it gave no sample before this slice; its rates are means over that time too
};

// The node from one round of samples to the next. Across a gap only the GPUs' own counters have anything to say.
struct Slice {
  double from = 0;
  double to = 0;
  bool is_gap = false;
  std::vector<DeviceLoad> loads;
};

// Turns rounds of samples into slices.
class Meter {
 public:
  // An earlier reading lets the first slice reach back to it.
  Meter(std::optional<MeterReading> earlier, Text boot_id);

  // A slice longer than `longest_s` is a gap.
  Slice read(std::span<const Gpu* const> gpus, double now, double longest_s);

  void shift(double seconds);
  [[nodiscard]] const std::optional<MeterReading>& last() const { return last_; }

 private:
  std::shared_ptr<const Device> shared(Device device);

  std::optional<MeterReading> last_;
  Text boot_id_;
  std::map<std::string, std::shared_ptr<const Device>> devices_;
  bool has_read_ = false;
};

}  // namespace gpuward
