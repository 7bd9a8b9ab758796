#pragma once

#include <map>
#include <memory>

#include "driver/nvml_library.h"

namespace gpuward::nvml {

// Activity of one GPU, or of each of its instances, from the difference between two GPM samples. Hopper and later.
class ActivityMeter {
 public:
  explicit ActivityMeter(Library library) : library_(library) {}

  // Fills in the GPU's telemetry and its MIG devices. The first call gives nothing.
  void measure(Device device, Gpu& gpu);

 private:
  struct Free {
    const Library* library;
    void operator()(GpmSample sample) const { library->call(kGpmFree, sample); }
  };
  using Sample = std::unique_ptr<OpaqueGpmSample, Free>;

  struct Meter {
    Sample earlier;
    Sample later;
    Decimal earlier_at;
    Activity activity;
  };

  Sample allocate();
  Activity measure(Device device, Number instance);

  Library library_;
  Flag supported_;
  std::map<Number, Meter> meters_;  // by GPU instance
};

}  // namespace gpuward::nvml
