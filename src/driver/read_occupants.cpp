// How a GPU is divided, and who is on it.

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

constexpr std::string_view kMig = "MIG devices";

std::vector<Process> list_processes(const GpuProbe& probe, Query<unsigned*, Process*> query) {
  constexpr unsigned kSlack = 16;  // the list can grow between calls
  constexpr unsigned kMostProcesses = 2048;
  std::vector<Process> processes(kSlack);
  for (int attempt = 0; attempt < 3; ++attempt) {
    auto count = static_cast<unsigned>(processes.size());
    const Status status = probe.ask("processes", query, &count, processes.data());
    if (status == Status::success) {
      processes.resize(std::min<std::size_t>(count, processes.size()));
      return processes;
    }
    if (status != Status::insufficient_size) break;
    processes.resize(std::min(count, kMostProcesses - kSlack) + kSlack);
  }
  return {};
}

MigDevice read_mig_device(const GpuProbe& probe, unsigned index) {
  MigDevice device{.index = index};
  device.uuid = parse_uuid(probe.text(kMig, kUuid).value_or(""));
  // "NVIDIA H100 80GB HBM3 MIG 1g.10gb"
  const std::string name = probe.text(kMig, kName).value_or("");
  if (const auto profile = after(name, "MIG ")) device.profile = *profile;
  device.gpu_instance = probe.number(kMig, kGpuInstanceId);
  device.compute_instance = probe.number(kMig, kComputeInstanceId);
  read_memory(probe, kMig, device);
  return device;
}

}  // namespace

void read_mig_devices(const GpuProbe& probe) {
  constexpr std::int64_t kMostDevices = 64;
  unsigned current = 0;
  unsigned pending = 0;
  if (probe.ask(vital_reading::kMigMode, kMigMode, &current, &pending) != Status::success) return;
  probe.gpu().mig_enabled = current != 0;
  if (current == 0) return;
  const std::int64_t slots = std::min(probe.number(kMig, kMaxMigDevices).value_or(0), kMostDevices);
  for (unsigned index = 0; index < slots; ++index) {
    if (const auto handle = probe.get<Device>(kMig, kMigDevice, index)) {
      probe.gpu().mig_devices.push_back(read_mig_device(probe.of_mig_device(*handle), index));
    }
  }
}

void read_processes(const GpuProbe& probe) {
  std::vector<GpuProcess>& known = probe.gpu().processes;
  for (const auto& query : {kComputeProcesses, kGraphicsProcesses}) {
    for (const Process& process : list_processes(probe, query)) {
      if (std::ranges::find(known, std::int64_t{process.pid}, &GpuProcess::pid) != known.end()) continue;
      GpuProcess& entry = known.emplace_back(GpuProcess{.pid = process.pid});
      if (const Number bytes = GpuProbe::as_number(process.memory_bytes)) entry.memory_mib = *bytes >> 20;
      if (process.gpu_instance != std::numeric_limits<unsigned>::max()) entry.gpu_instance = process.gpu_instance;
    }
  }
}

void read_process_use(const GpuProbe& health_probe, std::uint64_t& since_us) {
  constexpr std::size_t kSlack = 128;  // processes that have just ended have samples too
  Gpu& gpu = health_probe.gpu();
  if (gpu.processes.size() < 2 || gpu.mig_enabled == true) return;
  Gpu unused{.trouble = gpu.trouble};
  std::vector<ProcessUse> samples(gpu.processes.size() + kSlack);
  auto count = static_cast<unsigned>(samples.size());
  const Status status = health_probe.noting_on(unused).ask("processes", kProcessUse, samples.data(), &count, since_us);
  if (status != Status::success) return;
  samples.resize(std::min<std::size_t>(count, samples.size()));
  for (GpuProcess& process : gpu.processes) {
    const auto sample = std::ranges::find(samples, process.pid, &ProcessUse::pid);
    process.utilization_percent = sample == samples.end() ? 0 : std::min(sample->gpu_percent, 100U);
  }
  for (const ProcessUse& sample : samples) since_us = std::max(since_us, sample.sampled_at_us);
}

}  // namespace gpuward::nvml
