#include "driver/gpu_reader.h"

#include <algorithm>
#include <thread>

#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

constexpr std::array kHealthReaders{read_recovery_action, read_load,     read_temperatures, read_clocks,
                                    read_memory_health,   read_pcie,     read_nvlinks,      read_fabric,
                                    read_mig_devices,     read_processes};

constexpr double kKeptSeconds = 60;

bool same_links_are_up(const std::vector<NvLink>& a, const std::vector<NvLink>& b) {
  return std::ranges::equal(a, b, [](const NvLink& x, const NvLink& y) { return x.index == y.index && x.up == y.up; });
}

}  // namespace

std::optional<GpuProbe> GpuReader::open(const Library& library, unsigned index, Number driver_branch, Gpu& gpu) {
  Device device = nullptr;
  const Status status = library.call(kHandleByIndex, index, &device);
  const GpuProbe probe(library, device, gpu, driver_branch);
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
  if (const auto probe = open(library_, index_, driver_branch_, gpu)) {
    read_identity(*probe);
    send_({.identity = gpu});
    for (const auto read : kHealthReaders) read(*probe);
    read_nvlink_peers(*probe);
  }
  send_({.readings = std::move(gpu)});
}

void GpuReader::refresh_identity(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  const bool is_same = identity_.uuid && !identity_.trouble && probe.text("UUID", kUuid) == identity_.uuid;
  if (is_same && steady_seconds() - identity_read_at_ < kKeptSeconds) {
    gpu = identity_;
    return;
  }
  read_identity(probe);
  if (!is_same) send_({.identity = gpu});

  identity_ = gpu;
  identity_read_at_ = steady_seconds();
  peers_.clear();
}

void GpuReader::measure(const GpuProbe& probe) {
  Telemetry& telemetry = read_telemetry(probe);
  activity_.measure(probe.device(), probe.gpu());
  read_process_use(probe, process_use_read_to_);
  const double now = steady_seconds();
  if (telemetry.nvlink_kib && nvlink_kib_ && telemetry.nvlink_kib >= nvlink_kib_ && now > nvlink_read_at_) {
    telemetry.nvlink_kib_per_s = static_cast<double>(*telemetry.nvlink_kib - *nvlink_kib_) / (now - nvlink_read_at_);
  }
  nvlink_kib_ = telemetry.nvlink_kib;
  nvlink_read_at_ = now;
}

void GpuReader::read_extras(EventSet events) {
  constexpr std::uint64_t kWanted =
      kEventXid | kEventDoubleBitEcc | kEventMigChange | kEventUnavailable | kEventRecoveryAction;
  constexpr Seconds kFirstGap{0.12};  // so that the first sample has its rates
  CallTrace trace;
  const Library library = library_.traced_in(trace);
  for (bool is_ready = false;; std::this_thread::sleep_for(Seconds(is_ready ? kKeptSeconds : 1))) {
    Gpu gpu;
    const auto probe = open(library, index_, driver_branch_, gpu);
    if (!probe) continue;
    read_labels(*probe);
    const std::optional<Telemetry> labels = gpu.telemetry;
    if (!std::exchange(is_ready, true)) {
      if (std::uint64_t supported = 0;
          events != nullptr && library.call(kSupportedEvents, probe->device(), &supported) == Status::success) {
        library.call(kRegisterEvents, probe->device(), supported & kWanted, events);
      }
      read_nvlinks(*probe);
      read_mig_devices(*probe);
      measure(*probe);
      std::this_thread::sleep_for(kFirstGap);
    }
    const std::scoped_lock held(lock_);
    labels_ = labels;
    has_labels_.notify_one();
  }
}

void GpuReader::sample() {
  if (!std::exchange(has_sampled_, true)) {
    std::unique_lock held(lock_);
    has_labels_.wait_for(held, Seconds(0.25), [this] { return labels_.has_value(); });
  }
  WorkerMessage message;
  Gpu& gpu = message.readings.emplace(Gpu{.source = "NVML", .index = index_});
  if (const auto probe = open(library_, index_, driver_branch_, gpu)) {
    refresh_identity(*probe);

    for (const auto read : kHealthReaders) read(*probe);
    if (!same_links_are_up(gpu.nvlinks, peers_)) {
      read_nvlink_peers(*probe);
      peers_ = gpu.nvlinks;
    }
    for (std::size_t i = 0; i < peers_.size(); ++i) {
      gpu.nvlinks[i].peer = peers_[i].peer;
      gpu.nvlinks[i].peer_is_switch = peers_[i].peer_is_switch;
    }

    {
      const std::scoped_lock held(lock_);
      gpu.telemetry = labels_;
    }
    if (gpu.telemetry) measure(*probe);
  }
  send_(message);
}

}  // namespace gpuward::nvml
