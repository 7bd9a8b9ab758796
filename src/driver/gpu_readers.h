#pragma once

#include "driver/gpu_probe.h"

// Each fills one subject of probe.gpu().

namespace gpuward::nvml {

void read_identity(const GpuProbe& probe);
void read_recovery_action(const GpuProbe& probe);
void read_load(const GpuProbe& probe);
void read_temperatures(const GpuProbe& probe);
void read_clocks(const GpuProbe& probe);
void read_memory_health(const GpuProbe& probe);
void read_pcie(const GpuProbe& probe);
void read_nvlinks(const GpuProbe& probe);
void read_nvlink_peers(const GpuProbe& probe);
void read_fabric(const GpuProbe& probe);
void read_mig_devices(const GpuProbe& probe);
void read_processes(const GpuProbe& probe);

// For the agent. These serve metrics only, so a failure leaves a value absent and is no finding.
void read_labels(const GpuProbe& probe);
Telemetry& read_telemetry(const GpuProbe& probe);
// How busy each process kept a shared GPU after `since_us`, which is moved on to the newest sample.
void read_process_use(const GpuProbe& probe, std::uint64_t& since_us);

}  // namespace gpuward::nvml
