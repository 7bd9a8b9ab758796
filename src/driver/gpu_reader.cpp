#include "driver/gpu_reader.h"

#include <algorithm>

#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

constexpr std::array kHealthReaders{read_recovery_action, read_load,     read_temperatures, read_clocks,
                                    read_memory_health,   read_pcie,     read_nvlinks,      read_fabric,
                                    read_mig_devices,     read_processes};

bool same_links_are_up(const std::vector<NvLink>& a, const std::vector<NvLink>& b) {
  return std::ranges::equal(a, b, [](const NvLink& x, const NvLink& y) { return x.index == y.index && x.up == y.up; });
}

}  // namespace

std::optional<GpuProbe> GpuReader::open(Gpu& gpu) {
  const Status status = library_.call(kHandleByIndex, index_, &device_);
  const GpuProbe probe(library_, device_, gpu, driver_branch_);
  if (status == Status::success) return probe;
  probe.record(status, "handle", kHandleByIndex.name);
  if (!gpu.trouble) {
    // An index that has become invalid says nothing of a GPU: the count has changed, and that is noticed apart.
    const bool denied =
        status == Status::no_permission || status == Status::operating_system || status == Status::invalid_argument;
    gpu.note_trouble(denied ? GpuTrouble::denied : GpuTrouble::unknown_error,
                     fmt::format("{}: {}", kHandleByIndex.name, describe(status)));
  }
  return std::nullopt;
}

void GpuReader::read_once() {
  Gpu gpu{.source = "NVML", .index = index_};
  if (const auto probe = open(gpu)) {
    read_identity(*probe);
    send_({.identity = gpu});
    for (const auto read : kHealthReaders) read(*probe);
    read_nvlink_peers(*probe);
  }
  send_({.readings = std::move(gpu)});
}

void GpuReader::refresh_identity(const GpuProbe& probe) {
  constexpr double kKeptSeconds = 60;
  Gpu& gpu = probe.gpu();
  const bool is_same = identity_.uuid && !identity_.trouble && probe.text("UUID", kUuid) == identity_.uuid;
  if (is_same && steady_seconds() - identity_read_at_ < kKeptSeconds) {
    gpu = identity_;
    return;
  }
  read_identity(probe);
  if (!is_same) send_({.identity = gpu});
  read_labels(probe);
  identity_ = gpu;
  identity_read_at_ = steady_seconds();
  peers_.clear();
}

void GpuReader::subscribe(Device device, EventSet events) {
  constexpr std::uint64_t kWanted =
      kEventXid | kEventDoubleBitEcc | kEventMigChange | kEventUnavailable | kEventRecoveryAction;
  std::uint64_t supported = 0;
  if (subscribed_ || events == nullptr || library_.call(kSupportedEvents, device, &supported) != Status::success)
    return;
  library_.call(kRegisterEvents, device, supported & kWanted, events);
  subscribed_ = true;
}

void GpuReader::sample(EventSet events) {
  WorkerMessage message;
  Gpu& gpu = message.readings.emplace(Gpu{.source = "NVML", .index = index_});
  if (const auto probe = open(gpu)) {
    refresh_identity(*probe);
    subscribe(device_, events);
    for (const auto read : kHealthReaders) read(*probe);
    if (!same_links_are_up(gpu.nvlinks, peers_)) {
      read_nvlink_peers(*probe);
      peers_ = gpu.nvlinks;
    }
    for (std::size_t i = 0; i < peers_.size(); ++i) {
      gpu.nvlinks[i].peer = peers_[i].peer;
      gpu.nvlinks[i].peer_is_switch = peers_[i].peer_is_switch;
    }

    Telemetry& telemetry = read_telemetry(*probe);
    activity_.measure(device_, gpu);
    const double now = steady_seconds();
    if (telemetry.nvlink_kib && nvlink_kib_ && telemetry.nvlink_kib >= nvlink_kib_ && now > nvlink_read_at_) {
      telemetry.nvlink_kib_per_s = static_cast<double>(*telemetry.nvlink_kib - *nvlink_kib_) / (now - nvlink_read_at_);
    }
    nvlink_kib_ = telemetry.nvlink_kib;
    nvlink_read_at_ = now;
  }
  send_(message);
}

}  // namespace gpuward::nvml
