#include "usage/meter.h"

#include <algorithm>
#include <utility>

#include "usage/devices.h"

namespace gpuward {
namespace {

Decimal scaled(Number value, double factor = 1) {
  return value ? Decimal(static_cast<double>(*value) * factor) : std::nullopt;
}

Decimal sum_of(Decimal a, Decimal b) {
  return a && b ? Decimal(*a + *b) : std::nullopt;
}

// A counter that has fallen was reset, by a reload of the driver.
Decimal rate(Number before, Number now, double span, double factor) {
  return before && now >= before && span > 0 ? scaled(*now - *before, factor / span) : std::nullopt;
}

Decimal has_reason(const Gpu& gpu, std::int64_t bits) {
  return gpu.clock_reasons ? Decimal((*gpu.clock_reasons & bits) != 0 ? 1 : 0) : std::nullopt;
}

GpuCounters counters_of(const Gpu& gpu, double now) {
  return {gpu.uuid.value_or(""), now, gpu.telemetry ? gpu.telemetry->energy_mj : Number(),
          gpu.telemetry ? gpu.telemetry->nvlink_kib : Number()};
}

void add_samples(const Gpu& gpu, const MigDevice* mig, DeviceLoad& load) {
  namespace why = clock_reason;
  GpuMeasures<Decimal>& readings = load.readings;
  const Activity activity = mig != nullptr  ? mig->activity.value_or(Activity{})
                            : gpu.telemetry ? gpu.telemetry->activity
                                            : Activity{};
  // Under MIG the driver gives no utilisation, and the time in which the graphics engine was busy means the same.
  readings.utilization = mig != nullptr ? activity.graphics : scaled(gpu.utilization_percent, 0.01);
  readings.sm_activity = activity.sm;
  readings.memory_mib = scaled(mig != nullptr ? mig->memory_used_mib : gpu.memory_used_mib);
  readings.pcie_bytes_per_s = sum_of(activity.pcie_tx_bytes_per_s, activity.pcie_rx_bytes_per_s);
  const Decimal sampled_nvlink = sum_of(activity.nvlink_tx_bytes_per_s, activity.nvlink_rx_bytes_per_s);
  if (sampled_nvlink && readings.nvlink_bytes_per_s.value_or(0) == 0) readings.nvlink_bytes_per_s = sampled_nvlink;
  if (!readings.power_w && gpu.power_w) {
    readings.power_w = gpu.power_w;
    load.is_estimate = load.is_estimate || !gpu.telemetry || !gpu.telemetry->energy_mj;
  }
  readings.throttled =
      has_reason(gpu, why::kHardwareSlowdown | why::kSoftwareThermal | why::kHardwareThermal | why::kPowerBrake);
  readings.power_capped = has_reason(gpu, why::kPowerCap);
  readings.sm_clock_mhz = scaled(gpu.sm_clock_mhz);
  readings.temperature_c = scaled(gpu.temperature_c);
}

std::vector<ProcessLoad> processes_on(const Gpu& gpu, const Device& device) {
  std::vector<ProcessLoad> processes;
  for (const GpuProcess& process : gpu.processes) {
    if (!device.instance || process.gpu_instance == device.instance)
      processes.push_back({process.pid, process.memory_mib, process.utilization_percent});
  }
  return processes;
}

}  // namespace

Meter::Meter(std::optional<MeterReading> earlier, Text boot_id)
    : last_(earlier && earlier->boot_id == boot_id ? std::move(earlier) : std::nullopt), boot_id_(std::move(boot_id)) {}

std::shared_ptr<const Device> Meter::shared(Device device) {
  constexpr std::size_t kMostRemembered = 4096;  // MIG devices come and go
  if (devices_.size() > kMostRemembered) devices_.clear();
  std::shared_ptr<const Device>& known = devices_[device.uuid];
  if (!known || known->index != device.index || known->instance != device.instance)
    known = std::make_shared<const Device>(std::move(device));
  return known;
}

Slice Meter::read(std::span<const Gpu* const> gpus, double now, double longest_s) {
  const MeterReading before = last_.value_or(MeterReading{.at = now});
  Slice slice{.from = std::min(before.at, now), .to = now};
  slice.is_gap = !std::exchange(has_read_, true) || slice.to - slice.from > longest_s;
  MeterReading reading{now, boot_id_};
  for (const Gpu* gpu : gpus) {
    const GpuCounters& counters = reading.gpus.emplace_back(counters_of(*gpu, now));
    const auto found = std::ranges::find(before.gpus, counters.uuid, &GpuCounters::uuid);
    const GpuCounters earlier = found == before.gpus.end() ? GpuCounters{.at = slice.from} : *found;
    const double span = now - earlier.at;
    std::vector<Device> devices = devices_of(*gpu);
    double all_sizes = 0;
    for (const Device& device : devices) all_sizes += device.size;

    for (Device& device : devices) {
      const auto mig = std::ranges::find(gpu->mig_devices, device.uuid, &MigDevice::uuid);
      DeviceLoad& load = slice.loads.emplace_back(DeviceLoad{.is_estimate = device.instance.has_value(),
                                                             .processes = processes_on(*gpu, device),
                                                             .silent_s = slice.from - earlier.at});
      GpuMeasures<Decimal>& readings = load.readings;
      readings.power_w = rate(earlier.energy_mj, counters.energy_mj, span, 1e-3);
      if (!device.instance) readings.nvlink_bytes_per_s = rate(earlier.nvlink_kib, counters.nvlink_kib, span, 1024);
      if (!slice.is_gap) add_samples(*gpu, mig == gpu->mig_devices.end() ? nullptr : &*mig, load);
      // Only the whole GPU has a power sensor.
      if (readings.power_w) *readings.power_w *= device.size / all_sizes;
      load.device = shared(std::move(device));
    }
  }
  constexpr double kLongestSilence = 86400;
  for (const GpuCounters& old : before.gpus) {
    const bool is_silent = std::ranges::find(reading.gpus, old.uuid, &GpuCounters::uuid) == reading.gpus.end();
    if (is_silent && now - old.at < kLongestSilence) reading.gpus.push_back(old);
  }
  last_ = std::move(reading);
  return slice;
}

void Meter::shift(double seconds) {
  if (!last_) return;
  last_->at += seconds;
  for (GpuCounters& counters : last_->gpus) counters.at += seconds;
}

}  // namespace gpuward
