#include "driver/read_driver.h"

#include <algorithm>

#include "driver/nvml_process.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

void take_message(Snapshot& node, WorkerMessage message) {
  if (message.driver && !node.driver_access) {
    node = std::move(*message.driver);
    for (std::int64_t index = 0; index < node.gpu_count.value_or(0); ++index) {
      node.gpus.push_back({.source = "NVML", .index = index, .trouble = GpuTrouble::hung});
    }
  }
  if (message.identity) message.identity->trouble = GpuTrouble::hung;
  for (std::optional<Gpu>* gpu : {&message.identity, &message.readings}) {
    if (*gpu && (*gpu)->index < std::ssize(node.gpus)) node.gpus.at((*gpu)->index.value_or(0)) = std::move(**gpu);
  }
}

bool is_unfinished(const Gpu& gpu) {
  return gpu.trouble == GpuTrouble::hung;
}

// Reads the GPUs that are unfinished. True if one crashed the process, so that the rest are worth another try.
bool read_unfinished(Snapshot& node, Deadline deadline) {
  WorkerPlan plan;
  for (const Gpu& gpu : node.gpus) {
    if (!is_unfinished(gpu)) plan.skipped_gpus.push_back(gpu.index.value_or(0));
  }
  const Seconds allowed = time_left(deadline);
  auto process = NvmlProcess::start(plan);
  if (!process) {
    node.driver_access = {Outcome::failed, {"NVML", process.error().message}};
    return false;
  }
  const ChildEnd end = process->child().collect(deadline, [&](std::string_view line) {
    if (auto message = NvmlProcess::parse(line)) take_message(node, std::move(*message));
  });

  const bool hung = end.how == ChildEnd::How::timed_out;
  const auto what_happened = [&](Number gpu) {
    return hung ? process->describe_hang(gpu, allowed) : process->describe_end(gpu, end);
  };
  if (!node.driver_access) node.driver_access = {hung ? Outcome::hung : Outcome::crashed, {"NVML", what_happened({})}};
  // A crash takes every thread with it, and only the GPU that caused it is to blame.
  const Number culprit = hung ? std::nullopt : process->crashed_gpu();
  for (Gpu& gpu : node.gpus) {
    if (!is_unfinished(gpu) || (culprit && gpu.index != culprit)) continue;
    gpu.trouble = hung ? GpuTrouble::hung : GpuTrouble::crashed;
    gpu.trouble_detail = what_happened(gpu.index);
  }
  return culprit && std::ranges::any_of(node.gpus, is_unfinished);
}

}  // namespace

Snapshot read_driver(Deadline deadline) {
  Snapshot node;
  for (std::size_t attempt = 0; attempt <= node.gpus.size() && read_unfinished(node, deadline); ++attempt) {
  }
  return node;
}

}  // namespace gpuward
