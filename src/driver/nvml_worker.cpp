#include "driver/nvml_worker.h"

#include <thread>

#include "codec/snapshot_codec.h"
#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

using Outcome = DriverAccess::Outcome;

Outcome outcome_of(Status status) {
  switch (status) {
    case Status::driver_not_loaded:
      return Outcome::not_loaded;
    case Status::version_mismatch:
      return Outcome::version_mismatch;
    case Status::library_not_found:
    case Status::function_not_found:
      return Outcome::no_library;
    case Status::no_permission:
    case Status::operating_system:
      return Outcome::denied;
    case Status::gpu_not_found:
      return Outcome::no_devices;
    default:
      return Outcome::failed;
  }
}

DriverAccess refusal(const char* call, Status status) {
  return {outcome_of(status), {"NVML", fmt::format("{}: {}", call, describe(status))}};
}

Snapshot open_driver(const Library& library) {
  Snapshot node{.library_version = library.version()};
  const Status started = library.call(kInit);
  // One bad GPU can fail the usual start, which attaches them all.
  if (started != Status::success && (outcome_of(started) != Outcome::failed ||
                                     library.call(kInitWithFlags, kInitWithoutAttaching) != Status::success)) {
    node.driver_access = refusal(kInit.name, started);
    return node;
  }

  std::array<char, 81> version{};
  if (library.call(kDriverVersion, version.data(), version.size() - 1) == Status::success) {
    node.driver_version = version.data();
  }
  unsigned count = 0;
  if (const Status status = library.call(kCount, &count); status != Status::success) {
    node.driver_access = refusal(kCount.name, status);
    return node;
  }
  node.gpu_count = std::min<std::size_t>(count, kMostGpus);
  node.driver_access = {count == 0 ? Outcome::no_devices : Outcome::answered,
                        {"NVML", fmt::format("{}: {}", kCount.name, count)}};
  return node;
}

void note_missing_handle(Gpu& gpu, Status status) {
  const bool denied = outcome_of(status) == Outcome::denied;
  gpu.note_trouble(denied ? GpuTrouble::denied : GpuTrouble::unknown_error,
                   fmt::format("{}: {}", kHandleByIndex.name, describe(status)));
}

void report_gpu(const LineSink& send, const Library& library, unsigned index, Number driver_branch) {
  Gpu gpu{.source = "NVML", .index = index};
  Device device = nullptr;
  const Status status = library.call(kHandleByIndex, index, &device);
  const GpuProbe probe(library, device, gpu, driver_branch);
  if (status == Status::success) {
    read_identity(probe);
    Gpu so_far = gpu;
    so_far.trouble = GpuTrouble::hung;
    send(encode_snapshot({.gpus = {so_far}}));
    for (const auto read : {read_recovery_action, read_load, read_temperatures, read_clocks, read_memory_health,
                            read_pcie, read_nvlinks, read_fabric, read_mig_devices, read_processes}) {
      read(probe);
    }
  } else {
    probe.record(status, "handle", kHandleByIndex.name);
    if (!gpu.trouble) note_missing_handle(gpu, status);
  }
  send(encode_snapshot({.gpus = {gpu}}));
}

}  // namespace

// There is no nvmlShutdown: it can hang like any other call, and the child's exit releases the driver.
void report_gpus(const LineSink& send, CallTraces& traces, std::optional<unsigned> only) {
  const auto library = Library::open(traces.node);
  if (!library) {
    send(encode_snapshot({.driver_access = DriverAccess{Outcome::no_library, {"NVML", library.error().message}}}));
    return;
  }
  const Snapshot node = open_driver(*library);
  send(encode_snapshot(node));

  const Number branch = driver_branch(node.driver_version.value_or(""));
  std::vector<std::jthread> readers;
  for (unsigned index = 0; index < node.gpu_count.value_or(0); ++index) {
    if (only.value_or(index) != index) continue;
    readers.emplace_back([&, index] { report_gpu(send, library->traced_in(traces.gpus.at(index)), index, branch); });
  }
}

}  // namespace gpuward::nvml
