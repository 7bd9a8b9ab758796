#pragma once

#include "driver/activity_meter.h"
#include "driver/gpu_probe.h"
#include "driver/nvml_worker.h"

namespace gpuward::nvml {

// Reads one GPU and sends what it finds, once or again and again. Every reading is taken afresh each time, but for
// identity and link peers, which are kept for a minute.
class GpuReader {
 public:
  GpuReader(Library library, unsigned index, Number driver_branch, const Send& send)
      : library_(library), index_(index), driver_branch_(driver_branch), send_(send), activity_(library) {}

  void read_once();

  // With the agent's telemetry too. Subscribes the GPU to `events`, if there is such a set.
  void sample(EventSet events);

 private:
  std::optional<GpuProbe> open(Gpu& gpu);
  void refresh_identity(const GpuProbe& probe);
  void subscribe(Device device, EventSet events);

  Library library_;
  unsigned index_;
  Number driver_branch_;
  const Send& send_;
  Device device_ = nullptr;
  ActivityMeter activity_;
  Gpu identity_;
  std::vector<NvLink> peers_;
  double identity_read_at_ = 0;
  Number nvlink_kib_;
  double nvlink_read_at_ = 0;
  bool subscribed_ = false;
};

}  // namespace gpuward::nvml
