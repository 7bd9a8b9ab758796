#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "driver/nvml_library.h"
#include "model/gpu.h"

namespace gpuward::nvml {

// Asks NVML about one device, and keeps "unsupported" apart from "failed": the first leaves a reading absent, the
// second is also written down on the Gpu under the reading's name.
class GpuProbe {
 public:
  GpuProbe(Library library, Device device, Gpu& gpu, Number driver_branch)
      : library_(library), device_(device), gpu_(&gpu), driver_branch_(driver_branch) {}

  [[nodiscard]] Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Number driver_branch() const { return driver_branch_; }
  [[nodiscard]] GpuProbe of_mig_device(Device device) const { return {library_, device, *gpu_, driver_branch_}; }
  [[nodiscard]] GpuProbe noting_on(Gpu& gpu) const { return {library_, device_, gpu, driver_branch_}; }

  template <class... Arguments>
  Status ask(std::string_view reading, Query<Arguments...> query, std::type_identity_t<Arguments>... arguments) const {
    // Every further call to a lost GPU can cost a driver timeout.
    if (gpu_->trouble == GpuTrouble::lost) return Status::gpu_is_lost;
    const Status status = library_.call(query, device_, arguments...);
    record(status, reading, query.name);
    return status;
  }

  // For a query that fills in its last argument.
  template <class Value, class AnyQuery>
  std::optional<Value> get(std::string_view reading, AnyQuery query, auto... selectors) const {
    Value value{};
    if (ask(reading, query, selectors..., &value) != Status::success) return std::nullopt;
    return value;
  }

  Number number(std::string_view reading, auto query, auto... selectors) const {
    return get<unsigned>(reading, query, selectors...);
  }
  Number counter(std::string_view reading, auto query, auto... selectors) const {
    return as_number(get<std::uint64_t>(reading, query, selectors...));
  }
  [[nodiscard]] Text text(std::string_view reading, auto query, auto... selectors) const {
    constexpr unsigned kLongest = 96;
    std::array<char, kLongest + 1> buffer{};
    if (ask(reading, query, selectors..., buffer.data(), kLongest) != Status::success || buffer[0] == '\0')
      return std::nullopt;
    return buffer.data();
  }

  // One call for all the fields; the answers are in the same order.
  [[nodiscard]] std::vector<Number> fields(std::string_view reading, std::vector<FieldValue> wanted) const;
  [[nodiscard]] Number field(std::string_view reading, unsigned id) const { return fields(reading, {{.id = id}})[0]; }

  void record(Status status, std::string_view reading, const char* call) const;

  // NVML marks an unavailable value with all ones.
  static Number as_number(std::optional<std::uint64_t> value);

 private:
  Library library_;
  Device device_;
  Gpu* gpu_;
  Number driver_branch_;
};

inline Flag as_flag(Number value) {
  return value ? Flag(*value != 0) : std::nullopt;
}

// Fills in the memory of a Gpu or a MigDevice.
void read_memory(const GpuProbe& probe, std::string_view reading, auto& device) {
  const auto store = [&](const auto& memory) {
    device.memory_total_mib = memory.total >> 20;
    device.memory_used_mib = memory.used >> 20;
    device.memory_free_mib = memory.free >> 20;
  };
  if (const auto memory = probe.get<MemoryV2>(reading, kMemoryV2)) {
    store(*memory);
    device.memory_reserved_mib = memory->reserved >> 20;
  } else if (const auto old = probe.get<MemoryV1>(reading, kMemoryV1)) {
    store(*old);
  }
}

std::optional<PciAddress> address_of(const PciInfo& info);

}  // namespace gpuward::nvml
