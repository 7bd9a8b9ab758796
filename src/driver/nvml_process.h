#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/child.h"
#include "base/shared_memory.h"
#include "model/gpu_fields.h"
#include "model/snapshot.h"

namespace gpuward {

struct WorkerPlan {
  std::optional<Seconds> interval;  // without one, each GPU is read once and the process ends
  std::vector<std::int64_t> skipped_gpus;
};

// The process says one of these on each line.
struct WorkerMessage {
  std::optional<Snapshot> driver;  // first, and again if it changes; it has no GPUs
  std::optional<Gpu> identity;     // before a GPU's first readings, in case they never come
  std::optional<Gpu> readings;
  std::optional<PciAddress> xid_device;
  Number xid;
};

void for_each_field(Of<WorkerMessage> /*unused*/, auto&& visit) {
  visit("driver", &WorkerMessage::driver);
  visit("identity", &WorkerMessage::identity);
  visit("readings", &WorkerMessage::readings);
  visit("xid_device", &WorkerMessage::xid_device);
  visit("xid", &WorkerMessage::xid);
}

// Memory that the parent reads after a hang or a crash. Names of calls are literals, so they are valid in both
// processes.
struct WorkerTraces {
  std::atomic<const char*> node_call;
  std::array<std::atomic<const char*>, kMostGpus> gpu_calls;
  std::atomic<int> crashed_gpu = -1;
};

// The child process that holds NVML, as its parent sees it.
class NvmlProcess {
 public:
  static Result<NvmlProcess> start(const WorkerPlan& plan);
  static std::optional<WorkerMessage> parse(std::string_view line);

  [[nodiscard]] Child& child() { return child_; }
  [[nodiscard]] Number crashed_gpu() const;

  // "nvmlDeviceGetPowerUsage had not returned after 10 s", for a GPU or for the driver as a whole.
  [[nodiscard]] std::string describe_hang(Number gpu, Seconds waited) const;
  [[nodiscard]] std::string describe_end(Number gpu, const ChildEnd& end) const;

 private:
  NvmlProcess(Shared<WorkerTraces> traces, Child child) : traces_(std::move(traces)), child_(std::move(child)) {}
  [[nodiscard]] const char* last_call(Number gpu) const;

  Shared<WorkerTraces> traces_;
  Child child_;
};

}  // namespace gpuward
