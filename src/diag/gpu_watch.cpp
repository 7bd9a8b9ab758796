#include "diag/gpu_watch.h"

#include <poll.h>

#include <algorithm>

#include "base/statistics.h"

namespace gpuward {
namespace {

constexpr Seconds kInterval{0.25};

Text describe_overheating(const Gpu& gpu) {
  // Sensors that have failed read such things as 255, or 0 for a limit.
  const auto is_past = [](Number reading, Number limit) { return limit >= 30 && reading >= limit && reading < 150; };
  if (is_past(gpu.temperature_c, gpu.slowdown_temperature_c))
    return fmt::format("it reached {} C, and its limit is {} C", *gpu.temperature_c, *gpu.slowdown_temperature_c);
  // Memory is throttled at its highest operating temperature, and so gets past it only if that does not help.
  if (!is_past(gpu.memory_temperature_c, gpu.memory_max_temperature_c.value_or(0) + 3)) return std::nullopt;
  return fmt::format("its memory reached {} C, and its limit is {} C", *gpu.memory_temperature_c,
                     *gpu.memory_max_temperature_c);
}

std::int64_t growth(Number before, Number after) {
  return before && after > before ? *after - *before : 0;
}

}  // namespace

void GpuWatch::begin_test() {
  attend();
  samples_.clear();
  began_at_ = steady_seconds();
  if (process_) return;
  if (auto process = NvmlProcess::start({.interval = kInterval})) process_.emplace(std::move(*process));
}

void GpuWatch::attend() {
  constexpr std::size_t kMostXids = 1000;
  for (pollfd waiting{.fd = output(), .events = POLLIN}; process_ && ::poll(&waiting, 1, 0) > 0;) {
    const bool is_open = process_->child().read_lines([this](std::string_view line) {
      const auto message = NvmlProcess::parse(line);
      if (message && message->readings) take(*message->readings);
      if (message && message->xid_device && message->xid && xids_.size() < kMostXids)
        xids_.push_back({*message->xid_device, *message->xid});
    });
    if (!is_open) process_.reset();
  }
}

void GpuWatch::take(const Gpu& gpu) {
  constexpr std::int64_t kHarmful = clock_reason::kHardwareSlowdown | clock_reason::kSoftwareThermal |
                                    clock_reason::kHardwareThermal | clock_reason::kPowerBrake;
  if (!gpu.uuid || !gpu.answered()) return;
  Samples& samples = samples_[*gpu.uuid];
  samples.newest_at = steady_seconds();
  if (gpu.power_w) samples.power_w.push_back(*gpu.power_w);
  if (gpu.sm_clock_mhz) samples.sm_clock_mhz.push_back(*gpu.sm_clock_mhz);
  if (!samples.overheating) samples.overheating = describe_overheating(gpu);

  TestLoad& load = samples.load;
  ++load.samples;
  load.power_limit_w = gpu.power_limit_w;
  load.hottest_c = std::max(load.hottest_c, gpu.temperature_c);
  load.clock_reasons |= gpu.clock_reasons.value_or(0);
  if ((gpu.clock_reasons.value_or(0) & kHarmful) != 0) ++load.throttled_samples;
}

Text GpuWatch::overheating_of(const std::string& uuid) const {
  const auto found = samples_.find(uuid);
  return found == samples_.end() ? std::nullopt : found->second.overheating;
}

Number GpuWatch::hottest_of(const std::string& uuid) const {
  const auto found = samples_.find(uuid);
  return found == samples_.end() ? std::nullopt : found->second.load.hottest_c;
}

Seconds GpuWatch::silence_of(const std::string& uuid) const {
  const auto found = samples_.find(uuid);
  return Seconds(steady_seconds() - (found == samples_.end() ? began_at_ : found->second.newest_at));
}

TestLoad GpuWatch::load_of(const std::string& uuid) const {
  const auto found = samples_.find(uuid);
  if (found == samples_.end()) return {};
  TestLoad load = found->second.load;
  load.seconds = steady_seconds() - began_at_;
  load.power_w = median(found->second.power_w);
  load.sm_clock_mhz = median(found->second.sm_clock_mhz);
  return load;
}

void add_errors_between(const Gpu& before, const Gpu& after, TestLoad& load) {
  load.corrected_errors += growth(before.corrected_volatile, after.corrected_volatile);
  load.uncorrected_errors += growth(before.uncorrected_volatile, after.uncorrected_volatile);
  for (const NvLink& link : after.nvlinks) {
    const auto was = std::ranges::find(before.nvlinks, link.index, &NvLink::index);
    if (was == before.nvlinks.end()) continue;
    const NvLink added{.index = link.index,
                       .up = was->up == true ? link.up : Flag(),
                       .replays = growth(was->replays, link.replays),
                       .recoveries = growth(was->recoveries, link.recoveries),
                       .crc_errors = growth(was->crc_errors, link.crc_errors)};
    if (added.up == false || added.replays > 0 || added.recoveries > 0 || added.crc_errors > 0)
      load.erring_links.push_back(added);
  }
}

}  // namespace gpuward
