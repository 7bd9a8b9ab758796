// Utilisation, temperatures, power and clocks.

#include "nvml/entry.h"

namespace stand_in {
extern "C" {

Status nvmlDeviceGetUtilizationRates(Device device, Utilization* use) {
  return answer(__func__, device, [&](unsigned gpu) {
    if (has_mig_on(gpu)) return Status::not_supported;
    give(gpu, "memory_utilization", 0, &use->memory);
    return give(gpu, "utilization", 0, &use->gpu);
  });
}

Status nvmlDeviceGetTemperatureV(Device device, Temperature* temperature) {
  if (temperature->version != Temperature{}.version) return Status::struct_version_mismatch;
  return reading(__func__, device, "temperature", 34, &temperature->celsius);
}

Status nvmlDeviceGetTemperature(Device device, unsigned /*sensor*/, unsigned* celsius) {
  return reading(__func__, device, "temperature", 34, celsius);
}

Status nvmlDeviceGetTemperatureThreshold(Device device, unsigned which, unsigned* celsius) {
  const bool slowdown = which == kSlowdownThreshold;
  return reading(__func__, device, slowdown ? "slowdown_temperature" : "memory_max_temperature", slowdown ? 89 : 95,
                 celsius);
}

Status nvmlDeviceGetMarginTemperature(Device device, TemperatureMargin* margin) {
  return answer(__func__, device,
                [&](unsigned gpu) { margin->celsius = 87 - static_cast<int>(number(gpu, "temperature", 34)); });
}

Status nvmlDeviceGetPowerUsage(Device device, unsigned* milliwatts) {
  return reading(__func__, device, "power_w", 72, milliwatts, 1000);
}

Status nvmlDeviceGetEnforcedPowerLimit(Device device, unsigned* milliwatts) {
  return reading(__func__, device, "power_limit_w", 700, milliwatts, 1000);
}

Status nvmlDeviceGetPowerManagementDefaultLimit(Device device, unsigned* milliwatts) {
  return reading(__func__, device, "default_power_limit_w", 700, milliwatts, 1000);
}

Status nvmlDeviceGetClockInfo(Device device, unsigned which, unsigned* megahertz) {
  const bool memory = which == kMemoryClock;
  return reading(__func__, device, memory ? "memory_clock" : "sm_clock", memory ? 2619 : 345, megahertz);
}

Status nvmlDeviceGetMaxClockInfo(Device device, unsigned which, unsigned* megahertz) {
  const bool memory = which == kMemoryClock;
  return reading(__func__, device, memory ? "max_memory_clock" : "max_sm_clock", memory ? 2619 : 1980, megahertz);
}

Status nvmlDeviceGetCurrentClocksEventReasons(Device device, std::uint64_t* reasons) {
  return reading(__func__, device, "clock_reasons", 1, reasons);
}

Status nvmlDeviceGetCurrentClocksThrottleReasons(Device device, std::uint64_t* reasons) {
  return reading(__func__, device, "clock_reasons", 1, reasons);
}

}  // extern "C"
}  // namespace stand_in
