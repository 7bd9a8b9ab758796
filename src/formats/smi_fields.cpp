#include "formats/smi_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/lists.h"
#include "base/text.h"
#include "formats/timestamps.h"

namespace gpuward {
namespace {

using Value = std::string_view;
constexpr std::size_t kLongestText = 256;
constexpr std::size_t kMostListed = 2048;

Decimal as_decimal(Value value) {
  constexpr double kLargest = 1e15;  // above it lie the all-ones "no value" markers
  const Decimal number = take_decimal(value);
  return number && *number<kLargest&& * number> - kLargest ? number : std::nullopt;
}

Number as_number(Value value) {
  const Decimal number = as_decimal(value);
  return number ? Number(static_cast<std::int64_t>(*number)) : std::nullopt;
}

Flag as_flag(Value value) {
  if (holds(std::to_array<Value>({"Yes", "Enabled", "Active", "True", "On", "1"}), value)) return true;
  if (holds(std::to_array<Value>({"No", "Disabled", "Not Active", "False", "Off", "0"}), value)) return false;
  return std::nullopt;
}

bool is_absent(Value value) {
  return value.empty() || value == "N/A" || value == "Not Supported" || value == "Insufficient Permissions" ||
         value == "Function Not Found" || value.starts_with("Requested functionality");
}

template <class T>
void set_once(std::optional<T>& field, std::optional<T> value) {
  if (!field) field = std::move(value);
}

template <Number Gpu::*Field>
void number(Gpu& gpu, Value value) {
  set_once(gpu.*Field, as_number(value));
}

// A total that is printed in parts.
template <Number Gpu::*Field>
void part(Gpu& gpu, Value value) {
  constexpr std::int64_t kCeiling = 1'000'000'000'000'000;
  if (const Number count = as_number(value); count >= 0)
    gpu.*Field = std::min((gpu.*Field).value_or(0) + *count, kCeiling);
}

// A total that may be printed beside its parts.
template <Number Gpu::*Field>
void largest(Gpu& gpu, Value value) {
  gpu.*Field = std::max(gpu.*Field, as_number(value));
}

template <Decimal Gpu::*Field>
void decimal(Gpu& gpu, Value value) {
  set_once(gpu.*Field, as_decimal(value));
}

template <Flag Gpu::*Field>
void flag(Gpu& gpu, Value value) {
  gpu.*Field = std::max(gpu.*Field, as_flag(value));
}

template <Text Gpu::*Field>
void text(Gpu& gpu, Value value) {
  set_once(gpu.*Field, Text(value.substr(0, kLongestText)));
}

template <std::int64_t Bit>
void reason(Gpu& gpu, Value value) {
  if (const Flag active = as_flag(value)) gpu.clock_reasons = gpu.clock_reasons.value_or(0) | (*active ? Bit : 0);
}

template <Recovery Needed>
void recovery_flag(Gpu& gpu, Value value) {
  if (const Flag set = as_flag(value))
    gpu.recovery = std::max(gpu.recovery, std::optional(*set ? Needed : Recovery::none));
}

void recovery_action(Gpu& gpu, Value value) {
  constexpr auto kWords = std::to_array<std::pair<Value, Recovery>>({{"reboot", Recovery::reboot},
                                                                     {"drain and reset", Recovery::drain_and_reset},
                                                                     {"reset", Recovery::reset},
                                                                     {"p2p", Recovery::drain_p2p},
                                                                     {"imex", Recovery::recover_imex},
                                                                     {"none", Recovery::none}});
  const std::string lower = replace_all(to_lower(value), "_", " ");
  const auto* row = std::ranges::find_if(kWords, [&](const auto& word) { return contains(lower, word.first); });
  if (row != kWords.end()) gpu.recovery = std::max(gpu.recovery, std::optional(row->second));
}

void fabric_state(Gpu& gpu, Value value) {
  gpu.fabric_state = enum_named<FabricState>(replace_all(to_lower(value), " ", "-"));
}

void fabric_status(Gpu& gpu, Value value) {
  if (value != "Success" && value != "NVML_SUCCESS") gpu.fabric_error = value.substr(0, kLongestText);
}

void fabric_summary(Gpu& gpu, Value value) {
  gpu.fabric_unhealthy = value == "Unhealthy";
  if (value.starts_with("Limited")) gpu.fabric_degraded = true;
}

void fabric_bandwidth(Gpu& gpu, Value value) {
  gpu.fabric_degraded = gpu.fabric_degraded == true || value == "Degraded" || value == "True";
}

template <class Item>
Item& add_to(std::vector<Item>& list) {
  return list.size() < kMostListed ? list.emplace_back() : list.back();
}

template <Number MigDevice::*Field>
void mig(Gpu& gpu, Value value) {
  if (Field == &MigDevice::index) add_to(gpu.mig_devices);
  if (!gpu.mig_devices.empty()) gpu.mig_devices.back().*Field = as_number(value);
}

void process_id(Gpu& gpu, Value value) {
  add_to(gpu.processes).pid = as_number(value).value_or(0);
}

void process_name(Gpu& gpu, Value value) {
  if (!gpu.processes.empty()) gpu.processes.back().name = value.substr(0, kLongestText);
}

void process_memory(Gpu& gpu, Value value) {
  if (!gpu.processes.empty()) gpu.processes.back().memory_mib = as_number(value);
}

struct Field {
  void (*store)(Gpu&, Value);
  std::string_view paths;    // separated by '|'; "{a,b}" stands for each of a and b
  std::string_view reading;  // its name when the GPU fails to give it, for those that every GPU can
};

namespace vital = vital_reading;
namespace why = clock_reason;

// clang-format off
constexpr auto kFields = std::to_array<Field>({
  {number<&Gpu::index>, "index"},
  {[](Gpu& gpu, Value value) { set_once(gpu.uuid, parse_uuid(value)); }, "uuid|gpu uuid|gpu_uuid"},
  {[](Gpu& gpu, Value value) { set_once(gpu.pci, parse_pci_address(value)); }, "pci/{pci_bus_id,bus id}|pci.bus_id|gpu_bus_id"},
  {text<&Gpu::name>, "product_name|product name|name|gpu_name"},
  {text<&Gpu::serial>, "serial|serial number|gpu_serial"},
  {text<&Gpu::vbios>, "vbios_version|vbios version"},
  {number<&Gpu::minor>, "minor_number|minor number"},
  {flag<&Gpu::persistence>, "persistence_mode|persistence mode"},
  {recovery_action, "gpu_recovery_action|gpu recovery action"},
  {recovery_flag<Recovery::reset>, "gpu_reset_status/reset_required|gpu reset status/reset required|reset_status.reset_required"},
  {recovery_flag<Recovery::drain_and_reset>, "gpu_reset_status/drain_and_reset_recommended|gpu reset status/drain and reset recommended|reset_status.drain_and_reset_recommended"},

  {number<&Gpu::memory_total_mib>, "{fb_memory_usage,fb memory usage,memory_usage,memory usage}/total|memory.total", vital::kMemory},
  {number<&Gpu::memory_used_mib>, "{fb_memory_usage,fb memory usage,memory_usage,memory usage}/used|memory.used", vital::kMemory},
  {number<&Gpu::utilization_percent>, "utilization/{gpu_util,gpu}|utilization.gpu", vital::kUtilization},
  {number<&Gpu::memory_utilization_percent>, "utilization/{memory_util,memory}|utilization.memory", vital::kUtilization},
  {number<&Gpu::temperature_c>, "temperature/{gpu_temp,gpu current temp,gpu}|temperature.gpu", vital::kTemperature},
  {number<&Gpu::slowdown_temperature_c>, "temperature/{gpu_temp_slow_threshold,gpu slowdown temp}"},
  {number<&Gpu::temperature_margin_c>, "temperature/{gpu_temp_tlimit,gpu t.limit temp,gpu current t.limit temp}|temperature.gpu.tlimit"},
  {number<&Gpu::memory_temperature_c>, "temperature/{memory_temp,memory current temp}|temperature.memory"},
  {number<&Gpu::memory_max_temperature_c>, "temperature/{gpu_temp_max_mem_threshold,memory max operating temp}"},
  {decimal<&Gpu::power_w>, "{gpu_,}power_readings/{,average_,instant_}power_draw|{gpu ,}power readings/{,average ,instantaneous }power draw|power.draw{,.average,.instant}", vital::kPower},
  {decimal<&Gpu::power_limit_w>, "{gpu_,}power_readings/{,current_}power_limit|{gpu ,}power readings/{,current }power limit|{,enforced.}power.limit"},
  {decimal<&Gpu::default_power_limit_w>, "{gpu_,}power_readings/default_power_limit|{gpu ,}power readings/default power limit|power.default_limit"},

  {number<&Gpu::sm_clock_mhz>, "clocks/{sm_clock,sm}", vital::kClocks},
  // The graphics clock stands in where a query has no SM clock.
  {[](Gpu& gpu, Value value) { if (const Number mhz = as_number(value)) gpu.sm_clock_mhz = mhz; }, "clocks.{current.,}sm", vital::kClocks},
  {number<&Gpu::sm_clock_mhz>, "clocks.{current.graphics,gr}"},
  {number<&Gpu::memory_clock_mhz>, "clocks/{mem_clock,memory}|clocks.{current.memory,mem}", vital::kClocks},
  {[](Gpu& /*gpu*/, Value /*value*/) {}, "performance_state|performance state|pstate", vital::kClocks},
  {number<&Gpu::max_sm_clock_mhz>, "max_clocks/sm_clock|max clocks/sm|clocks.max.sm"},
  {[](Gpu& gpu, Value value) { gpu.clock_reasons = parse_integer(value, 16); }, "clocks_{event,throttle}_reasons.active"},
  {reason<why::kIdle>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}gpu_idle|clocks {event,throttle} reasons/idle"},
  {reason<why::kPowerCap>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}sw_power_cap|clocks {event,throttle} reasons/sw power cap"},
  {reason<why::kHardwareSlowdown>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}hw_slowdown|clocks {event,throttle} reasons/hw slowdown"},
  {reason<why::kHardwareThermal>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}hw_thermal_slowdown|clocks {event,throttle} reasons/hw thermal slowdown"},
  {reason<why::kPowerBrake>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}hw_power_brake_slowdown|clocks {event,throttle} reasons/hw power brake slowdown"},
  {reason<why::kSoftwareThermal>, "clocks_{event,throttle}_reasons{/clocks_event_reason_,/clocks_throttle_reason_,.}sw_thermal_slowdown|clocks {event,throttle} reasons/sw thermal slowdown"},
  {number<&Gpu::software_thermal_us>, "clocks_event_reasons_counters{/clocks_event_reasons_counters_sw_therm,.sw_thermal}_slowdown|clocks event reasons counters/sw thermal slowdown"},
  {number<&Gpu::hardware_thermal_us>, "clocks_event_reasons_counters{/clocks_event_reasons_counters_hw_therm,.hw_thermal}_slowdown|clocks event reasons counters/hw thermal slowdown"},
  {number<&Gpu::power_brake_us>, "clocks_event_reasons_counters{/clocks_event_reasons_counters_hw_power_brake,.hw_power_brake_slowdown}|clocks event reasons counters/hw power braking"},

  {flag<&Gpu::ecc_enabled>, "ecc_mode/current_ecc|ecc mode/current|ecc.mode.current"},
  {part<&Gpu::corrected_volatile>, "ecc_errors/volatile/{single_bit/total,sram_correctable,dram_correctable}|ecc errors/volatile/{single bit/total,sram correctable,dram correctable}"},
  {part<&Gpu::corrected_aggregate>, "ecc_errors/aggregate/{single_bit/total,sram_correctable,dram_correctable}|ecc errors/aggregate/{single bit/total,sram correctable,dram correctable}"},
  {part<&Gpu::uncorrected_volatile>, "ecc_errors/volatile/{double_bit/total,dram_uncorrectable}|ecc_errors/volatile/sram_uncorrectable{,_parity,_secded}|ecc errors/volatile/{double bit/total,dram uncorrectable}|ecc errors/volatile/sram uncorrectable{, parity, sec-ded}"},
  {part<&Gpu::uncorrected_aggregate>, "ecc_errors/aggregate/{double_bit/total,dram_uncorrectable}|ecc_errors/aggregate/sram_uncorrectable{,_parity,_secded}|ecc errors/aggregate/{double bit/total,dram uncorrectable}|ecc errors/aggregate/sram uncorrectable{, parity, sec-ded}"},
  {largest<&Gpu::corrected_volatile>, "ecc.errors.corrected.volatile.{total,dram,sram,device_memory}"},
  {largest<&Gpu::corrected_aggregate>, "ecc.errors.corrected.aggregate.{total,dram,sram,device_memory}"},
  {largest<&Gpu::uncorrected_volatile>, "ecc.errors.uncorrected.volatile.{total,dram,sram,device_memory,sram.parity,sram.secded}", vital::kEcc},
  {largest<&Gpu::uncorrected_aggregate>, "ecc.errors.uncorrected.aggregate.{total,dram,sram,device_memory,sram.parity,sram.secded}"},
  {flag<&Gpu::sram_threshold_exceeded>, "ecc_errors/aggregate/sram_threshold_exceeded|ecc errors/aggregate/sram threshold exceeded|ecc.errors.uncorrected.aggregate.sram.thresholdexceeded"},
  {flag<&Gpu::repair_pending>, "ecc_errors/{channel,tpc}_repair_pending|ecc errors/{channel,tpc} repair pending"},
  {flag<&Gpu::unrepairable_memory>, "ecc_errors/unrepairable_memory|ecc errors/unrepairable memory"},
  {number<&Gpu::rows_remapped_corrected>, "remapped_rows{/remapped_row_corr,.correctable,.sbe}|remapped rows/correctable error"},
  {number<&Gpu::rows_remapped_uncorrected>, "remapped_rows{/remapped_row_unc,.uncorrectable,.dbe}|remapped rows/uncorrectable error"},
  {flag<&Gpu::remap_pending>, "remapped_rows{/remapped_row_,.}pending|remapped rows/pending"},
  {flag<&Gpu::remap_failed>, "remapped_rows{/remapped_row_,.}failure|remapped rows/remapping failure occurred"},
  {number<&Gpu::banks_low_on_spares>, "remapped_rows{/row_remapper_histogram_,.histogram.}low|remapped rows/low"},
  {number<&Gpu::banks_without_spares>, "remapped_rows{/row_remapper_histogram_,.histogram.}none|remapped rows/none"},
  {number<&Gpu::pages_retired_corrected>, "retired_pages{/multiple_single_bit_retirement/retired_count,.single_bit_ecc.count,.sbe}|retired pages/single bit ecc"},
  {number<&Gpu::pages_retired_uncorrected>, "retired_pages{/double_bit_retirement/retired_count,.double_bit.count,.dbe}|retired pages/double bit ecc"},
  {flag<&Gpu::retirement_pending>, "retired_pages{/pending_retirement,/pending_blacklist,.pending}|retired pages/pending{, page blacklist, page retirement}"},

  {number<&Gpu::pcie_generation>, "pci/current_link_gen|pci/gpu link info/pcie generation/current|pcie.link.gen.{current,gpucurrent}"},
  {number<&Gpu::pcie_max_generation>, "pci/max_link_gen|pci/gpu link info/pcie generation/max|pcie.link.gen.max"},
  {number<&Gpu::pcie_width>, "pci/current_link_width|pci/gpu link info/link width/current|pcie.link.width.current"},
  {number<&Gpu::pcie_max_width>, "pci/max_link_width|pci/gpu link info/link width/max|pcie.link.width.max"},
  {number<&Gpu::pcie_replays>, "pci/{replay_counter,replays since reset}"},

  {fabric_state, "fabric{/,.}state"},
  {fabric_status, "fabric{/,.}status"},
  {fabric_summary, "fabric{/,.health.}summary"},
  {fabric_bandwidth, "fabric{/,.health.}bandwidth"},
  {flag<&Gpu::fabric_route_unhealthy>, "fabric{/,.health.}route_unhealthy|fabric/route unhealthy"},
  {flag<&Gpu::fabric_recovering>, "fabric{/,.health.}{route_recovery_in_progress,access_timeout_recovery}|fabric/{route recovery in progress,access timeout recovery}"},
  {[](Gpu& gpu, Value value) { gpu.fabric_misconfigured = value != "None"; }, "fabric{/,.health.}incorrect_configuration|fabric/incorrect configuration"},

  {flag<&Gpu::mig_enabled>, "mig_mode/current_mig|mig mode/current|mig.mode.current", vital::kMigMode},
  {mig<&MigDevice::index>, "mig_devices/index|mig device/index"},
  {mig<&MigDevice::gpu_instance>, "mig_devices/gpu_instance_id|mig device/gpu instance id"},
  {mig<&MigDevice::compute_instance>, "mig_devices/compute_instance_id|mig device/compute instance id"},
  {mig<&MigDevice::memory_total_mib>, "mig_devices/mig_device/fb_memory_usage/total|mig device/{,shared }fb memory usage/total"},
  {process_id, "processes/{pid,process id}"},
  {process_name, "processes/{process_name,name}"},
  {process_memory, "processes/{used_memory,used gpu memory}"},
});
// clang-format on

using FieldIndex = std::unordered_map<std::string, const Field*>;

void index_path(FieldIndex& index, const std::string& path, const Field& field) {
  const auto open = path.find('{');
  if (open == std::string::npos) {
    index.emplace(path, &field);
    return;
  }
  const auto close = path.find('}', open);
  for (const Value choice : split(Value(path).substr(open + 1, close - open - 1), ',')) {
    index_path(index, fmt::format("{}{}{}", path.substr(0, open), choice, path.substr(close + 1)), field);
  }
}

// Drivers move fields into new groups, so a path is also tried as its first and last names alone.
const Field* find_field(std::string_view path) {
  static const FieldIndex index = [] {
    FieldIndex all;
    for (const Field& field : kFields) {
      for (const Value each : split(field.paths, '|')) index_path(all, std::string(each), field);
    }
    return all;
  }();
  auto found = index.find(std::string(path));
  if (found == index.end() && path.find('/') != path.rfind('/')) {
    found = index.find(std::string(path.substr(0, path.find('/'))).append(path.substr(path.rfind('/'))));
  }
  return found == index.end() ? nullptr : found->second;
}

Value without_brackets(Value value) {
  value = trim(value);
  return value.size() > 1 && value.front() == '[' && value.back() == ']' ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

bool is_smi_field(std::string_view path) {
  return find_field(path) != nullptr;
}

bool note_smi_trouble(Gpu& gpu, std::string_view value) {
  const bool lost = value.starts_with("GPU is lost");
  if (!lost && !value.starts_with("GPU requires reset")) return false;
  gpu.note_trouble(lost ? GpuTrouble::lost : GpuTrouble::needs_reset, value.substr(0, kLongestText));
  return true;
}

void store_smi_field(Gpu& gpu, std::string_view path, std::string_view value) {
  value = without_brackets(value);
  // Users choose process names, so those are never taken for the driver's words.
  const bool is_users_text = path.starts_with("processes/") || path.starts_with("accounted");
  if (is_absent(value) || (!is_users_text && note_smi_trouble(gpu, value))) return;
  const Field* field = find_field(path);
  if (field == nullptr) return;
  if ((value == "Unknown Error" || value == "ERR!") && field->store != fabric_status) {
    if (!field->reading.empty()) gpu.note_failed_reading(field->reading);
  } else {
    field->store(gpu, value);
  }
}

bool store_smi_header(Snapshot& node, std::string_view name, std::string_view value) {
  value = trim(value);
  if (name == "timestamp") {
    node.taken_at = parse_local_time(value);
  } else if (holds(std::to_array<Value>({"driver_version", "driver version", "kmd_version", "kmd version"}), name)) {
    set_once(node.driver_version, take_version(value));
  } else if (name == "attached_gpus" || name == "attached gpus" || name == "count") {
    node.gpu_count = as_number(value);
  } else {
    return false;
  }
  return true;
}

void number_gpus_if_complete(Snapshot& node) {
  const auto listed = std::ssize(node.gpus);
  if (node.gpu_count.value_or(listed) != listed) return;
  std::int64_t index = 0;
  for (Gpu& gpu : node.gpus) set_once(gpu.index, Number(index++));
}

}  // namespace gpuward
