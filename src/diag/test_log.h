#pragma once

#include <string>
#include <vector>

#include "diag/gpu_watch.h"
#include "sources/kernel_log.h"
#include "sources/live_log.h"

namespace gpuward {

// What the kernel logs from the moment that this is made.
class TestLog {
 public:
  explicit TestLog(std::string root);

  // Call it now and then, so that the ring buffer does not overtake it.
  void read_new();

  // NVML's events stand in for the log where that cannot be read.
  void add_to(Snapshot& node, const std::vector<GpuWatch::Xid>& reported);

 private:
  KernelLog kernel_;
  LiveLog log_;
};

// The time of the newest line in a node's log, on that log's clock.
double newest_log_time(const Snapshot& node);
double newest_log_time(const std::string& root);

}  // namespace gpuward
