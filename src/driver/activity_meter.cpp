#include "driver/activity_meter.h"

#include <algorithm>
#include <cmath>

#include "base/time.h"

namespace gpuward::nvml {
namespace {

struct GpmMetric {
  unsigned id;
  Decimal Activity::*field;
  double scale;
};

constexpr double kPercent = 0.01;
constexpr double kMib = 1 << 20;
constexpr auto kMetrics = std::to_array<GpmMetric>({
    {1, &Activity::graphics, kPercent},
    {2, &Activity::sm, kPercent},
    {3, &Activity::sm_occupancy, kPercent},
    {5, &Activity::tensor, kPercent},
    {10, &Activity::dram, kPercent},
    {11, &Activity::fp64, kPercent},
    {12, &Activity::fp32, kPercent},
    {13, &Activity::fp16, kPercent},
    {20, &Activity::pcie_tx_bytes_per_s, kMib},
    {21, &Activity::pcie_rx_bytes_per_s, kMib},
    {60, &Activity::nvlink_rx_bytes_per_s, kMib},
    {61, &Activity::nvlink_tx_bytes_per_s, kMib},
});

Activity activity_between(const Library& library, GpmSample earlier, GpmSample later) {
  GpmMetrics request{.count = kMetrics.size(), .earlier = earlier, .later = later};
  for (std::size_t i = 0; i < kMetrics.size(); ++i)
    request.metrics.at(i) = {.id = kMetrics.at(i).id, .status = Status::no_data};
  Activity activity;
  if (library.call(kGpmMetrics, &request) != Status::success) return activity;
  for (std::size_t i = 0; i < kMetrics.size(); ++i) {
    const GpmMetrics::Metric& answer = request.metrics.at(i);
    if (answer.status == Status::success && std::isfinite(answer.value))
      activity.*kMetrics.at(i).field = answer.value * kMetrics.at(i).scale;
  }
  return activity;
}

}  // namespace

ActivityMeter::Sample ActivityMeter::allocate() {
  GpmSample sample = nullptr;
  return {library_.call(kGpmAllocate, &sample) == Status::success ? sample : nullptr, Free{&library_}};
}

Activity ActivityMeter::measure(Device device, Number instance) {
  constexpr double kLeastGapSeconds = 0.11;  // GPM needs more than 100 ms between samples
  auto found = meters_.find(instance);
  if (found == meters_.end()) found = meters_.emplace(instance, Meter{allocate(), allocate()}).first;
  Meter& meter = found->second;
  const double now = steady_seconds();
  if (!meter.earlier || !meter.later || (meter.earlier_at && now - *meter.earlier_at < kLeastGapSeconds))
    return meter.activity;

  const Status status = instance
                            ? library_.call(kGpmMigSample, device, static_cast<unsigned>(*instance), meter.later.get())
                            : library_.call(kGpmSample, device, meter.later.get());
  const bool sampled = status == Status::success;
  meter.activity =
      sampled && meter.earlier_at ? activity_between(library_, meter.earlier.get(), meter.later.get()) : Activity{};
  meter.earlier_at = sampled ? Decimal(now) : std::nullopt;
  std::swap(meter.earlier, meter.later);
  return meter.activity;
}

void ActivityMeter::measure(Device device, Gpu& gpu) {
  if (gpu.trouble || !gpu.telemetry) return;
  if (GpmSupport support; !supported_) {
    const Status status = library_.call(kGpmSupport, device, &support);
    if (status == Status::success || means_absent(status)) supported_ = support.supported != 0;
  }
  if (supported_ != true) return;

  std::erase_if(meters_, [&](const auto& meter) {
    if (!meter.first) return gpu.mig_enabled == true;
    return std::ranges::find(gpu.mig_devices, meter.first, &MigDevice::gpu_instance) == gpu.mig_devices.end();
  });
  if (gpu.mig_enabled != true) gpu.telemetry->activity = measure(device, std::nullopt);
  for (MigDevice& mig : gpu.mig_devices) {
    if (mig.gpu_instance) mig.activity = measure(device, mig.gpu_instance);
  }
}

}  // namespace gpuward::nvml
