#include "driver/gpu_probe.h"

#include <cstring>

namespace gpuward::nvml {
namespace {

constexpr double kLargestReading = 1e18;

template <class Stored>
Number load(const FieldValue& field) {
  Stored stored{};
  std::memcpy(&stored, field.value.data(), sizeof stored);
  const auto size = static_cast<double>(stored);
  return size > -kLargestReading && size < kLargestReading ? Number(static_cast<std::int64_t>(stored)) : std::nullopt;
}

Number value_of(const FieldValue& field) {
  switch (field.type) {
    case ValueType::real:
      return load<double>(field);
    case ValueType::u32:
      return load<std::uint32_t>(field);
    case ValueType::ulong:
    case ValueType::u64:
      return load<std::uint64_t>(field);
    case ValueType::i64:
      return load<std::int64_t>(field);
    case ValueType::i32:
      return load<std::int32_t>(field);
    case ValueType::u16:
      return load<std::uint16_t>(field);
  }
  return std::nullopt;
}

std::optional<GpuTrouble> trouble_meant_by(Status status) {
  switch (status) {
    case Status::gpu_is_lost:
      return GpuTrouble::lost;
    case Status::reset_required:
      return GpuTrouble::needs_reset;
    case Status::insufficient_power:
      return GpuTrouble::power_fault;
    case Status::irq_issue:
      return GpuTrouble::irq_fault;
    default:
      return std::nullopt;
  }
}

}  // namespace

void GpuProbe::record(Status status, std::string_view reading, const char* call) const {
  if (status == Status::success || status == Status::insufficient_size || means_absent(status)) return;
  if (const auto trouble = trouble_meant_by(status)) {
    gpu_->note_trouble(*trouble, fmt::format("{}: {}", call, describe(status)));
  } else if (status == Status::corrupted_inforom) {
    gpu_->inforom_corrupt = true;
  } else if (status == Status::unknown || status == Status::timeout) {
    gpu_->note_failed_reading(reading);
  } else {
    gpu_->note_refused_reading(fmt::format("{}: {}", reading, describe(status)));
  }
}

std::vector<Number> GpuProbe::fields(std::string_view reading, std::vector<FieldValue> wanted) const {
  std::vector<Number> values(wanted.size());
  if (wanted.empty() || ask(reading, kFieldValues, static_cast<int>(wanted.size()), wanted.data()) != Status::success) {
    return values;
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    // Drivers answer a field that they do not know with any of several errors, so only a clear fault is recorded.
    if (trouble_meant_by(wanted[i].status)) record(wanted[i].status, reading, kFieldValues.name);
    if (wanted[i].status == Status::success) values[i] = value_of(wanted[i]);
  }
  return values;
}

Number GpuProbe::as_number(std::optional<std::uint64_t> value) {
  if (!value || static_cast<double>(*value) >= kLargestReading) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<PciAddress> address_of(const PciInfo& info) {
  return parse_pci_address({info.bus_id.data(), ::strnlen(info.bus_id.data(), info.bus_id.size())});
}

}  // namespace gpuward::nvml
