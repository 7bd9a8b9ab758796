// Clocks held down by heat or by the power supply. An idle GPU and a chosen power cap are no fault.

#include <fmt/core.h>

#include "base/time.h"
#include "rules/rules.h"
#include "rules/test_record.h"

namespace gpuward {
namespace {

using enum Severity;
namespace reason = clock_reason;

struct Brake {
  std::int64_t bit;
  FindingId id;
  std::string_view cause;
  Number Gpu::*time_us;
};

// The general reason is last: it is also set whenever one of the first two is.
constexpr auto kHardwareBrakes = std::to_array<Brake>({
    {reason::kPowerBrake, "power-brake", "the server's power brake", &Gpu::power_brake_us},
    {reason::kHardwareThermal, "thermal-slowdown", "its hardware's heat protection", &Gpu::hardware_thermal_us},
    {reason::kHardwareSlowdown, "hardware-slowdown", "a hardware slowdown", nullptr},
});

std::string clock_lost(const Gpu& gpu) {
  if (!gpu.sm_clock_mhz || gpu.max_sm_clock_mhz.value_or(0) <= 0 || gpu.sm_clock_mhz >= gpu.max_sm_clock_mhz) return "";
  const double lost = 1 - static_cast<double>(*gpu.sm_clock_mhz) / static_cast<double>(*gpu.max_sm_clock_mhz);
  return fmt::format(", at {} of {} MHz ({:.0f}% lost)", *gpu.sm_clock_mhz, *gpu.max_sm_clock_mhz, 100 * lost);
}

// The counter runs from driver load, so its share of the uptime is a lower bound.
Decimal share_of_uptime(Number microseconds, const Snapshot& node) {
  if (!microseconds || node.uptime.value_or(0) <= 0) return std::nullopt;
  return std::min(static_cast<double>(*microseconds) / 1e6 / *node.uptime, 1.0);
}

std::string time_slowed(Number microseconds, const Snapshot& node) {
  if (microseconds.value_or(0) <= 0) return "";
  const Decimal share = share_of_uptime(microseconds, node);
  return fmt::format(" for {} since the driver loaded{}",
                     format_duration(Seconds(static_cast<double>(*microseconds) / 1e6)),
                     share ? fmt::format(" ({:.1f}% of the uptime)", 100 * *share) : "");
}

std::optional<Finding> judge_present_clocks(const NodeView& view, GpuRef ref) {
  const Gpu& gpu = view.node.gpus[ref];
  const std::int64_t reasons = gpu.clock_reasons.value_or(0);
  const auto slowed = [&](const Handling& handling, std::string_view cause, Number time_us) {
    return view.about_gpu(ref, handling, fmt::format("is slowed by {}{}", cause, clock_lost(gpu)),
                          fmt::format("clock event reasons {:#x}{}{}", reasons, time_slowed(time_us, view.node),
                                      gpu.temperature_c ? fmt::format(", at {} C", *gpu.temperature_c) : ""));
  };
  const bool busy = (reasons & reason::kIdle) == 0 && gpu.utilization_percent != 0;
  for (const Brake& brake : kHardwareBrakes) {
    if ((reasons & brake.bit) == 0) continue;
    // The general reason also shows for a moment while clocks change, which an idle GPU's low clock cannot tell apart.
    const bool certain = brake.time_us != nullptr || busy;
    const bool halved = gpu.sm_clock_mhz && gpu.max_sm_clock_mhz && *gpu.sm_clock_mhz * 2 <= *gpu.max_sm_clock_mhz;
    const bool drains = certain && halved;
    return slowed({brake.id, drains ? critical : warning, drains ? Action::service_hardware : Action::watch},
                  brake.cause, brake.time_us != nullptr ? gpu.*brake.time_us : std::nullopt);
  }
  // Laptops show the software reason whenever they are idle.
  if ((reasons & reason::kSoftwareThermal) != 0 && busy)
    return slowed({"thermal-slowdown", warning, Action::watch}, "heat", gpu.software_thermal_us);
  return std::nullopt;
}

std::optional<Finding> judge_temperatures(const NodeView& view, GpuRef ref) {
  const Gpu& gpu = view.node.gpus[ref];
  const auto above = [](Number value, Number limit) { return value && limit > 0 && value >= limit; };
  const bool core = above(gpu.temperature_c, gpu.slowdown_temperature_c) || gpu.temperature_margin_c.value_or(0) < 0;
  if (!core && !above(gpu.memory_temperature_c, gpu.memory_max_temperature_c)) return std::nullopt;
  const Number celsius = core ? gpu.temperature_c : gpu.memory_temperature_c;
  return view.about_gpu(ref, {"thermal-slowdown", warning, Action::watch},
                        core ? "is above its operating temperature" : "has memory above its operating temperature",
                        celsius ? fmt::format("temperature: {} C", *celsius) : "the thermal margin is negative");
}

std::optional<Finding> judge_past_slowdowns(const NodeView& view, GpuRef ref) {
  constexpr std::int64_t kWorthANoteUs = 60'000'000;
  constexpr double kWorthAWarning = 0.05;
  for (const Brake& brake : kHardwareBrakes) {
    const Number time = brake.time_us != nullptr ? view.node.gpus[ref].*brake.time_us : std::nullopt;
    if (time < kWorthANoteUs) continue;
    return view.about_gpu(
        ref, {brake.id, share_of_uptime(time, view.node) >= kWorthAWarning ? warning : info, Action::watch},
        fmt::format("has been slowed by {}{}", brake.cause, time_slowed(time, view.node)),
        fmt::format("time slowed: {} us", time.value_or(0)));
  }
  return std::nullopt;
}

}  // namespace

void judge_throttling(const NodeView& view, Findings& findings) {
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) {
    if (is_under_test(view.node.tests, view.node.gpus[gpu])) continue;  // the test reports it
    for (const auto rule : {judge_present_clocks, judge_temperatures, judge_past_slowdowns}) {
      auto finding = rule(view, gpu);
      if (!finding) continue;
      finding->from_one_look = rule != judge_temperatures && finding->severity != critical;
      findings.push_back(std::move(*finding));
      break;
    }
  }
}

}  // namespace gpuward
