#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.h"
#include "model/pci_address.h"

namespace gpuward {

// A reading is absent when the input lacks it or the GPU does not support it. Absent never means zero.
using Number = std::optional<std::int64_t>;
using Decimal = std::optional<double>;
using Flag = std::optional<bool>;
using Text = std::optional<std::string>;

// The enums below run from good to bad, so that the worse of two readings is the greater.

// Why a GPU did not answer as it should.
enum class GpuTrouble { denied, crashed, hung, irq_fault, power_fault, unknown_error, needs_reset, lost };
constexpr auto names_of(GpuTrouble /*unused*/) {
  return std::to_array<std::string_view>(
      {"denied", "crashed", "hung", "irq-fault", "power-fault", "unknown-error", "needs-reset", "lost"});
}

// What the driver itself asks for (Xid 154, NVML field 230).
enum class Recovery { none, recover_imex, drain_p2p, drain_and_reset, reset, reboot };
constexpr auto names_of(Recovery /*unused*/) {
  return std::to_array<std::string_view>({"none", "recover-imex", "drain-p2p", "drain-and-reset", "reset", "reboot"});
}
std::optional<Recovery> recovery_from_driver_code(std::int64_t code);

enum class FabricState { completed, in_progress, not_started };
constexpr auto names_of(FabricState /*unused*/) {
  return std::to_array<std::string_view>({"completed", "in-progress", "not-started"});
}

// Bits of Gpu::clock_reasons, as NVML numbers them.
namespace clock_reason {
constexpr std::int64_t kIdle = 0x1;
constexpr std::int64_t kClocksSet = 0x2;
constexpr std::int64_t kPowerCap = 0x4;
constexpr std::int64_t kHardwareSlowdown = 0x8;
constexpr std::int64_t kSoftwareThermal = 0x20;
constexpr std::int64_t kHardwareThermal = 0x40;
constexpr std::int64_t kPowerBrake = 0x80;
}  // namespace clock_reason

struct NvLink {
  std::int64_t index = 0;
  Flag up;  // a sleeping link is up
  std::optional<PciAddress> peer;
  Flag peer_is_switch;
  Number replays;  // the three counters run from driver load
  Number recoveries;
  Number crc_errors;
};

// How busy a GPU's or an instance's units were since the last sample, from NVML's GPM. Shares run from 0 to 1.
struct Activity {
  Decimal graphics;
  Decimal sm;
  Decimal sm_occupancy;
  Decimal tensor;
  Decimal dram;
  Decimal fp64;
  Decimal fp32;
  Decimal fp16;
  Decimal pcie_tx_bytes_per_s;
  Decimal pcie_rx_bytes_per_s;
  Decimal nvlink_tx_bytes_per_s;
  Decimal nvlink_rx_bytes_per_s;
};

// Readings that only the agent takes. They feed metrics, and no rule.
struct Telemetry {
  Activity activity;
  Number energy_mj;  // since driver load
  Number encoder_percent;
  Number decoder_percent;
  Number fan_percent;
  Number performance_state;
  Number power_violation_ns;
  Number thermal_violation_ns;
  Number sync_boost_violation_ns;
  Number board_limit_violation_ns;
  Number low_utilization_violation_ns;
  Number reliability_violation_ns;
  Number nvlink_flit_crc_errors;
  Number nvlink_data_crc_errors;
  Number nvlink_kib;  // sent and received since driver load
  Decimal nvlink_kib_per_s;
  Flag vgpu_licensed;
  Text brand;
  Text inforom_image;
  Text inforom_oem;
  Text inforom_ecc;
  Text inforom_power;
};

struct MigDevice {
  Number index;
  Text uuid;
  Text profile;  // "1g.10gb"
  Number gpu_instance;
  Number compute_instance;
  Number memory_total_mib;
  Number memory_used_mib;
  Number memory_free_mib;
  Number memory_reserved_mib;
  std::optional<Activity> activity;
};

struct GpuProcess {
  std::int64_t pid = 0;
  Text name;
  Number memory_mib;
  Number gpu_instance;
  Number utilization_percent;  // only from the agent, and only on a GPU that has several processes
};

// One look at one GPU, from NVML or from any nvidia-smi output.
struct Gpu {
  std::string source;  // where the readings came from; empty for a GPU known only from a log or the PCI bus

  Number index;
  Text uuid;
  std::optional<PciAddress> pci;
  Text name;
  Text serial;
  Text vbios;
  Number minor;

  std::optional<GpuTrouble> trouble;
  Text trouble_detail;
  std::vector<std::string> failed_readings;   // supported, yet answered with an error
  std::vector<std::string> refused_readings;  // withheld for want of rights or resources, with the cause
  std::optional<Recovery> recovery;
  Flag inforom_corrupt;

  Flag persistence;
  Flag mig_enabled;
  Number memory_total_mib;
  Number memory_used_mib;
  Number memory_free_mib;
  Number memory_reserved_mib;
  Number utilization_percent;
  Number memory_utilization_percent;

  Number temperature_c;
  Number slowdown_temperature_c;
  Number temperature_margin_c;  // to the highest operating temperature ("T.Limit"); negative above it
  Number memory_temperature_c;
  Number memory_max_temperature_c;
  Decimal power_w;
  Decimal power_limit_w;
  Decimal default_power_limit_w;

  Number sm_clock_mhz;
  Number max_sm_clock_mhz;
  Number memory_clock_mhz;
  Number clock_reasons;
  Number software_thermal_us;  // time slowed since driver load
  Number hardware_thermal_us;
  Number power_brake_us;

  Flag ecc_enabled;
  Number corrected_volatile;  // volatile counts run from driver load, aggregate ones for life
  Number uncorrected_volatile;
  Number corrected_aggregate;
  Number uncorrected_aggregate;
  Flag sram_threshold_exceeded;
  Flag unrepairable_memory;
  Flag repair_pending;  // of a memory channel or a TPC
  Number rows_remapped_corrected;
  Number rows_remapped_uncorrected;
  Flag remap_pending;
  Flag remap_failed;
  Number banks_low_on_spares;
  Number banks_without_spares;
  Number pages_retired_corrected;
  Number pages_retired_uncorrected;
  Flag retirement_pending;

  Number pcie_generation;
  Number pcie_max_generation;
  Number pcie_width;
  Number pcie_max_width;
  Number pcie_replays;

  Flag nvlink_states_known;  // true with no links up means that all are inactive
  std::vector<NvLink> nvlinks;

  std::optional<FabricState> fabric_state;
  Text fabric_error;  // the status of a completed registration that did not succeed
  Flag fabric_unhealthy;
  Flag fabric_route_unhealthy;
  Flag fabric_degraded;
  Flag fabric_recovering;
  Flag fabric_misconfigured;

  std::vector<MigDevice> mig_devices;
  std::vector<GpuProcess> processes;
  std::optional<Telemetry> telemetry;

  [[nodiscard]] bool was_read() const { return !source.empty(); }
  [[nodiscard]] bool answered() const { return was_read() && !trouble; }
  [[nodiscard]] Number nvlinks_up() const;
  NvLink& nvlink(std::int64_t link_index);                      // added if new
  void note_trouble(GpuTrouble kind, std::string_view detail);  // keeps the worst
  void note_failed_reading(std::string_view reading);
  void note_refused_reading(std::string_view reading_and_cause);

  // "GPU 3", else "GPU 0000:3b:00.0", else the UUID.
  [[nodiscard]] std::string label() const;
};

// A copy that says which GPU it is, and nothing of its state.
Gpu identity_of(const Gpu& gpu);

// Names for Gpu::failed_readings that a working GPU never answers with an error.
namespace vital_reading {
constexpr std::string_view kTemperature = "temperature";
constexpr std::string_view kPower = "power";
constexpr std::string_view kMemory = "memory";
constexpr std::string_view kUtilization = "utilisation";
constexpr std::string_view kClocks = "clocks";
constexpr std::string_view kEcc = "ECC counters";
constexpr std::string_view kMigMode = "MIG mode";
inline constexpr std::array kAll{kTemperature, kPower, kMemory, kUtilization, kClocks, kEcc, kMigMode};
}  // namespace vital_reading

// `text` if it has the shape of a GPU or MIG UUID. Only such text is ever put into a suggested command.
Text parse_uuid(std::string_view text);

// "550.54.15" gives 550.
Number driver_branch(std::string_view version);

}  // namespace gpuward
