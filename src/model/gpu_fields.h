#pragma once

#include <type_traits>

#include "model/gpu.h"

// for_each_field(Of<T>{}, visit) calls visit(name, member pointer) for each field of T. Merging and the stored format
// are both driven by these lists: a new field needs a line here, and a name that has been released never changes.

namespace gpuward {

template <class T>
using Of = std::type_identity<T>;

void for_each_field(Of<NvLink> /*unused*/, auto&& visit) {
  visit("index", &NvLink::index);
  visit("up", &NvLink::up);
  visit("peer", &NvLink::peer);
  visit("peer_is_switch", &NvLink::peer_is_switch);
  visit("replays", &NvLink::replays);
  visit("recoveries", &NvLink::recoveries);
  visit("crc_errors", &NvLink::crc_errors);
}

void for_each_field(Of<Activity> /*unused*/, auto&& visit) {
  visit("graphics", &Activity::graphics);
  visit("sm", &Activity::sm);
  visit("sm_occupancy", &Activity::sm_occupancy);
  visit("tensor", &Activity::tensor);
  visit("dram", &Activity::dram);
  visit("fp64", &Activity::fp64);
  visit("fp32", &Activity::fp32);
  visit("fp16", &Activity::fp16);
  visit("pcie_tx_bytes_per_s", &Activity::pcie_tx_bytes_per_s);
  visit("pcie_rx_bytes_per_s", &Activity::pcie_rx_bytes_per_s);
  visit("nvlink_tx_bytes_per_s", &Activity::nvlink_tx_bytes_per_s);
  visit("nvlink_rx_bytes_per_s", &Activity::nvlink_rx_bytes_per_s);
}

void for_each_field(Of<Telemetry> /*unused*/, auto&& visit) {
  visit("activity", &Telemetry::activity);
  visit("energy_mj", &Telemetry::energy_mj);
  visit("encoder_percent", &Telemetry::encoder_percent);
  visit("decoder_percent", &Telemetry::decoder_percent);
  visit("fan_percent", &Telemetry::fan_percent);
  visit("performance_state", &Telemetry::performance_state);
  visit("power_violation_ns", &Telemetry::power_violation_ns);
  visit("thermal_violation_ns", &Telemetry::thermal_violation_ns);
  visit("sync_boost_violation_ns", &Telemetry::sync_boost_violation_ns);
  visit("board_limit_violation_ns", &Telemetry::board_limit_violation_ns);
  visit("low_utilization_violation_ns", &Telemetry::low_utilization_violation_ns);
  visit("reliability_violation_ns", &Telemetry::reliability_violation_ns);
  visit("nvlink_flit_crc_errors", &Telemetry::nvlink_flit_crc_errors);
  visit("nvlink_data_crc_errors", &Telemetry::nvlink_data_crc_errors);
  visit("nvlink_kib", &Telemetry::nvlink_kib);
  visit("nvlink_kib_per_s", &Telemetry::nvlink_kib_per_s);
  visit("vgpu_licensed", &Telemetry::vgpu_licensed);
  visit("brand", &Telemetry::brand);
  visit("inforom_image", &Telemetry::inforom_image);
  visit("inforom_oem", &Telemetry::inforom_oem);
  visit("inforom_ecc", &Telemetry::inforom_ecc);
  visit("inforom_power", &Telemetry::inforom_power);
}

void for_each_field(Of<MigDevice> /*unused*/, auto&& visit) {
  visit("index", &MigDevice::index);
  visit("uuid", &MigDevice::uuid);
  visit("profile", &MigDevice::profile);
  visit("gpu_instance", &MigDevice::gpu_instance);
  visit("compute_instance", &MigDevice::compute_instance);
  visit("memory_total_mib", &MigDevice::memory_total_mib);
  visit("memory_used_mib", &MigDevice::memory_used_mib);
  visit("memory_free_mib", &MigDevice::memory_free_mib);
  visit("memory_reserved_mib", &MigDevice::memory_reserved_mib);
  visit("activity", &MigDevice::activity);
}

void for_each_field(Of<GpuProcess> /*unused*/, auto&& visit) {
  visit("pid", &GpuProcess::pid);
  visit("name", &GpuProcess::name);
  visit("memory_mib", &GpuProcess::memory_mib);
  visit("gpu_instance", &GpuProcess::gpu_instance);
  visit("utilization_percent", &GpuProcess::utilization_percent);
}

void for_each_field(Of<Gpu> /*unused*/, auto&& visit) {
  visit("source", &Gpu::source);
  visit("index", &Gpu::index);
  visit("uuid", &Gpu::uuid);
  visit("pci", &Gpu::pci);
  visit("name", &Gpu::name);
  visit("serial", &Gpu::serial);
  visit("vbios", &Gpu::vbios);
  visit("minor", &Gpu::minor);
  visit("trouble", &Gpu::trouble);
  visit("trouble_detail", &Gpu::trouble_detail);
  visit("failed_readings", &Gpu::failed_readings);
  visit("refused_readings", &Gpu::refused_readings);
  visit("recovery", &Gpu::recovery);
  visit("inforom_corrupt", &Gpu::inforom_corrupt);
  visit("persistence", &Gpu::persistence);
  visit("mig_enabled", &Gpu::mig_enabled);
  visit("memory_total_mib", &Gpu::memory_total_mib);
  visit("memory_used_mib", &Gpu::memory_used_mib);
  visit("memory_free_mib", &Gpu::memory_free_mib);
  visit("memory_reserved_mib", &Gpu::memory_reserved_mib);
  visit("utilization_percent", &Gpu::utilization_percent);
  visit("memory_utilization_percent", &Gpu::memory_utilization_percent);
  visit("temperature_c", &Gpu::temperature_c);
  visit("slowdown_temperature_c", &Gpu::slowdown_temperature_c);
  visit("temperature_margin_c", &Gpu::temperature_margin_c);
  visit("memory_temperature_c", &Gpu::memory_temperature_c);
  visit("memory_max_temperature_c", &Gpu::memory_max_temperature_c);
  visit("power_w", &Gpu::power_w);
  visit("power_limit_w", &Gpu::power_limit_w);
  visit("default_power_limit_w", &Gpu::default_power_limit_w);
  visit("sm_clock_mhz", &Gpu::sm_clock_mhz);
  visit("max_sm_clock_mhz", &Gpu::max_sm_clock_mhz);
  visit("memory_clock_mhz", &Gpu::memory_clock_mhz);
  visit("clock_reasons", &Gpu::clock_reasons);
  visit("software_thermal_us", &Gpu::software_thermal_us);
  visit("hardware_thermal_us", &Gpu::hardware_thermal_us);
  visit("power_brake_us", &Gpu::power_brake_us);
  visit("ecc_enabled", &Gpu::ecc_enabled);
  visit("corrected_volatile", &Gpu::corrected_volatile);
  visit("uncorrected_volatile", &Gpu::uncorrected_volatile);
  visit("corrected_aggregate", &Gpu::corrected_aggregate);
  visit("uncorrected_aggregate", &Gpu::uncorrected_aggregate);
  visit("sram_threshold_exceeded", &Gpu::sram_threshold_exceeded);
  visit("unrepairable_memory", &Gpu::unrepairable_memory);
  visit("repair_pending", &Gpu::repair_pending);
  visit("rows_remapped_corrected", &Gpu::rows_remapped_corrected);
  visit("rows_remapped_uncorrected", &Gpu::rows_remapped_uncorrected);
  visit("remap_pending", &Gpu::remap_pending);
  visit("remap_failed", &Gpu::remap_failed);
  visit("banks_low_on_spares", &Gpu::banks_low_on_spares);
  visit("banks_without_spares", &Gpu::banks_without_spares);
  visit("pages_retired_corrected", &Gpu::pages_retired_corrected);
  visit("pages_retired_uncorrected", &Gpu::pages_retired_uncorrected);
  visit("retirement_pending", &Gpu::retirement_pending);
  visit("pcie_generation", &Gpu::pcie_generation);
  visit("pcie_max_generation", &Gpu::pcie_max_generation);
  visit("pcie_width", &Gpu::pcie_width);
  visit("pcie_max_width", &Gpu::pcie_max_width);
  visit("pcie_replays", &Gpu::pcie_replays);
  visit("nvlink_states_known", &Gpu::nvlink_states_known);
  visit("nvlinks", &Gpu::nvlinks);
  visit("fabric_state", &Gpu::fabric_state);
  visit("fabric_error", &Gpu::fabric_error);
  visit("fabric_unhealthy", &Gpu::fabric_unhealthy);
  visit("fabric_route_unhealthy", &Gpu::fabric_route_unhealthy);
  visit("fabric_degraded", &Gpu::fabric_degraded);
  visit("fabric_recovering", &Gpu::fabric_recovering);
  visit("fabric_misconfigured", &Gpu::fabric_misconfigured);
  visit("mig_devices", &Gpu::mig_devices);
  visit("processes", &Gpu::processes);
  visit("telemetry", &Gpu::telemetry);
}

}  // namespace gpuward
