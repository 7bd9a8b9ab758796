#pragma once

#include <condition_variable>
#include <mutex>

#include "driver/activity_meter.h"
#include "driver/gpu_probe.h"
#include "driver/nvml_worker.h"

namespace gpuward::nvml {

// Reads one GPU and sends what it finds, once or again and again. Every reading is taken afresh each time, but for
// identity, labels and link peers, which are kept for a minute.
class GpuReader {
 public:
  GpuReader(Library library, unsigned index, Number driver_branch, const Send& send)
      : library_(library), index_(index), driver_branch_(driver_branch), send_(send), activity_(library) {}

  void read_once();

  // With the agent's telemetry too, once read_extras() has made it ready.
  void sample();

  // For a second thread. On a real H100 the first round of these calls has taken ten seconds, which must neither delay
  // the health readings nor pass for a hang. Also subscribes the GPU to `events`, if there is such a set.
  [[noreturn]] void read_extras(EventSet events);

 private:
  static std::optional<GpuProbe> open(const Library& library, unsigned index, Number driver_branch, Gpu& gpu);
  void refresh_identity(const GpuProbe& probe);
  void measure(const GpuProbe& probe);

  Library library_;
  unsigned index_;
  Number driver_branch_;
  const Send& send_;
  Gpu identity_;
  std::vector<NvLink> peers_;
  double identity_read_at_ = 0;
  bool has_sampled_ = false;

  // These belong to read_extras() until there are labels, and to sample() from then on.
  ActivityMeter activity_;
  Number nvlink_kib_;
  double nvlink_read_at_ = 0;
  std::uint64_t process_use_read_to_ = 0;

  std::mutex lock_;
  std::condition_variable has_labels_;
  std::optional<Telemetry> labels_;
};

}  // namespace gpuward::nvml
