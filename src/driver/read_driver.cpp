#include "driver/read_driver.h"

#include <sys/mman.h>

#include <memory>

#include "codec/snapshot_codec.h"
#include "driver/nvml_worker.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

struct Unmap {
  void operator()(nvml::CallTraces* traces) const { ::munmap(traces, sizeof *traces); }
};

// The names are literals, so their addresses hold in both processes.
std::unique_ptr<nvml::CallTraces, Unmap> share_traces() {
  void* memory = ::mmap(nullptr, sizeof(nvml::CallTraces), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return std::unique_ptr<nvml::CallTraces, Unmap>(memory == MAP_FAILED ? nullptr : new (memory) nvml::CallTraces{});
}

void take_message(Snapshot& node, std::string_view line) {
  auto message = decode_snapshot(line);
  if (!message) return;
  if (message->driver_access) {
    node = std::move(*message);
    for (std::int64_t index = 0; index < node.gpu_count.value_or(0); ++index) {
      node.gpus.push_back({.source = "NVML", .index = index, .trouble = GpuTrouble::hung});
    }
  } else {
    for (Gpu& gpu : message->gpus) node.gpus.at(gpu.index.value_or(0)) = std::move(gpu);
  }
}

Snapshot run_worker(Deadline deadline, std::optional<unsigned> only) {
  const auto could_not_start = [](std::string why) {
    return Snapshot{.driver_access = DriverAccess{Outcome::failed, {"NVML", std::move(why)}}};
  };
  const Seconds allowed = time_left(deadline);
  const auto traces = share_traces();
  if (!traces) return could_not_start("cannot map memory: " + errno_text());
  auto child = Child::fork([&](const LineSink& send) { nvml::report_gpus(send, *traces, only); });
  if (!child) return could_not_start(child.error().message);

  Snapshot node;
  const ChildEnd end = child->collect(deadline, [&](std::string_view line) { take_message(node, line); });
  const bool hung = end.how == ChildEnd::How::timed_out;
  const auto what_happened = [&](const nvml::CallTrace& trace) {
    const char* call = trace.load() != nullptr ? trace.load() : "start-up";
    return hung ? fmt::format("{} had not returned after {}", call, format_duration(allowed))
                : fmt::format("the process {} in {}", end.describe(), call);
  };

  if (!node.driver_access) {
    node.driver_access = {hung ? Outcome::hung : Outcome::crashed, {"NVML", what_happened(traces->node)}};
  }
  for (std::size_t index = 0; index < node.gpus.size(); ++index) {
    Gpu& gpu = node.gpus[index];
    if (gpu.trouble != GpuTrouble::hung) continue;
    gpu.trouble = hung ? GpuTrouble::hung : GpuTrouble::crashed;
    gpu.trouble_detail = what_happened(traces->gpus.at(index));
  }
  return node;
}

}  // namespace

Snapshot read_driver(Deadline deadline) {
  Snapshot node = run_worker(deadline, std::nullopt);

  // A crash takes every thread with it. Reading the unfinished GPUs one to a process finds the one that causes it.
  for (unsigned index = 0; index < node.gpus.size() && time_left(deadline) > Seconds(0); ++index) {
    if (node.gpus[index].trouble != GpuTrouble::crashed) continue;
    Snapshot alone = run_worker(deadline, index);
    // With only the rest of the time to run in, a retry that does not finish proves no hang.
    if (index < alone.gpus.size() && alone.gpus[index].trouble != GpuTrouble::hung) {
      node.gpus[index] = std::move(alone.gpus[index]);
    }
  }
  return node;
}

}  // namespace gpuward
