// What a GPU is, and how hard, hot and fast it is running.

#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

Decimal watts(Number milliwatts) {
  return milliwatts ? Decimal(static_cast<double>(*milliwatts) / 1000) : std::nullopt;
}

// Zero is how some GPUs say that they have no such sensor or limit.
Number unless_zero(Number value) {
  return value == 0 ? std::nullopt : value;
}

void read_slowdown_times(const GpuProbe& probe) {
  const Number branch = probe.driver_branch();
  if (branch < 575) return;
  const unsigned first = branch < 580 ? field::kSlowdownTimesInR575 : field::kSlowdownTimesFromR580;
  const auto nanoseconds = probe.fields("slowdown times", {{.id = first}, {.id = first + 1}, {.id = first + 2}});
  const auto microseconds = [&](std::size_t i) { return nanoseconds[i] ? Number(*nanoseconds[i] / 1000) : Number(); };
  probe.gpu().software_thermal_us = microseconds(0);
  probe.gpu().hardware_thermal_us = microseconds(1);
  probe.gpu().power_brake_us = microseconds(2);
}

}  // namespace

void read_identity(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  if (const auto pci = probe.get<PciInfo>("PCI address", kPciInfo)) gpu.pci = address_of(*pci);
  gpu.uuid = parse_uuid(probe.text("UUID", kUuid).value_or(""));
  gpu.name = probe.text("name", kName);
  gpu.minor = probe.number("minor number", kMinor);
  gpu.serial = probe.text("serial number", kSerial);
  gpu.vbios = probe.text("VBIOS version", kVbios);
}

void read_recovery_action(const GpuProbe& probe) {
  const Number branch = probe.driver_branch();
  if (branch >= 565) {
    if (const Number code = probe.field("recovery action", field::kRecoveryAction)) {
      probe.gpu().recovery = recovery_from_driver_code(*code);
    }
  }
  if (probe.gpu().recovery || branch < 560) return;
  const auto flags = probe.fields("recovery action", {{.id = field::kResetRequired}, {.id = field::kDrainAndReset}});
  if (flags[0]) probe.gpu().recovery = *flags[0] != 0 ? Recovery::reset : Recovery::none;
  if (flags[1] > 0) probe.gpu().recovery = std::max(probe.gpu().recovery, std::optional(Recovery::drain_and_reset));
}

void read_load(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  read_memory(probe, vital_reading::kMemory, gpu);
  if (const auto use = probe.get<Utilization>(vital_reading::kUtilization, kUtilization)) {
    gpu.utilization_percent = use->gpu;
    gpu.memory_utilization_percent = use->memory;
  }
  gpu.power_w = watts(probe.number(vital_reading::kPower, kPower));
  gpu.power_limit_w = watts(probe.number("power limit", kPowerLimit));
  gpu.default_power_limit_w = watts(probe.number("power limit", kDefaultPowerLimit));
  gpu.persistence = as_flag(probe.number("persistence mode", kPersistence));
}

void read_temperatures(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  const auto current = probe.get<Temperature>(vital_reading::kTemperature, kTemperature);
  gpu.temperature_c = current ? current->celsius : probe.number(vital_reading::kTemperature, kOldTemperature, 0U);
  if (const auto margin = probe.get<TemperatureMargin>("temperature limits", kTemperatureMargin)) {
    gpu.temperature_margin_c = margin->celsius;
  }
  const auto limit = [&](unsigned which) {
    return unless_zero(probe.number("temperature limits", kTemperatureThreshold, which));
  };
  gpu.slowdown_temperature_c = limit(kSlowdownThreshold);
  gpu.memory_max_temperature_c = limit(kMemoryMaxThreshold);
  gpu.memory_temperature_c = unless_zero(probe.field("memory temperature", field::kMemoryTemperature));
}

void read_clocks(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  gpu.sm_clock_mhz = probe.number(vital_reading::kClocks, kClock, kSmClock);
  gpu.memory_clock_mhz = probe.number(vital_reading::kClocks, kClock, kMemoryClock);
  gpu.max_sm_clock_mhz = probe.number("clock limits", kMaxClock, kSmClock);
  gpu.clock_reasons = probe.counter("clock event reasons", kClockReasons);
  if (!gpu.clock_reasons) gpu.clock_reasons = probe.counter("clock event reasons", kOldClockReasons);
  read_slowdown_times(probe);
}

}  // namespace gpuward::nvml
