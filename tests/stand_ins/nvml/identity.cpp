// The library, its GPUs and MIG devices, and who uses them.

#include <fmt/core.h>

#include <utility>

#include "nvml/entry.h"

namespace stand_in {

void fill_pci_info(unsigned bus, PciInfo* info) {
  *info = {.bus = bus, .device_id = 0x233010de};
  give_text(fmt::format("00000000:{:02X}:00.0", bus), info->bus_id.data(), info->bus_id.size());
}

std::string driver_version() {
  return find_text(kNode, "driver").value_or("580.105.08");
}

namespace {

std::string mig_key(Device device, std::string_view field) {
  return fmt::format("mig/{}/{}", mig_slot_of(device) - 1, field);
}

Status give_memory(Device device, auto* memory) {
  const unsigned gpu = gpu_of(device);
  const bool is_mig = mig_slot_of(device) != 0;
  const Status status =
      give(gpu, is_mig ? mig_key(device, "memory_mib") : "memory_mib", is_mig ? 8 : 64, &memory->total, 1 << 20);
  give(gpu, is_mig ? mig_key(device, "memory_used_mib") : "memory_used_mib", 0, &memory->used, 1 << 20);
  memory->free = memory->total - memory->used;
  if constexpr (requires { memory->reserved; }) memory->reserved = 0;
  return status;
}

}  // namespace

extern "C" {

Status nvmlInit_v2() {
  return answer(__func__, kNode, [](unsigned /*node*/) {});
}

Status nvmlInitWithFlags(unsigned /*flags*/) {
  return answer(__func__, kNode, [](unsigned /*node*/) {});
}

Status nvmlShutdown() {
  return Status::success;
}

Status nvmlSystemGetDriverVersion(char* buffer, unsigned size) {
  return answer(__func__, kNode, [&](unsigned /*node*/) { return give_text(driver_version(), buffer, size); });
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
  return answer(__func__, kNode, [&](unsigned /*node*/) { *count = gpu_count(); });
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  return answer(__func__, index, [&](unsigned gpu) {
    *device = handle_of(gpu);
    return gpu < gpu_count() ? Status::success : Status::invalid_argument;
  });
}

Status nvmlDeviceGetUUID(Device device, char* buffer, unsigned size) {
  return answer(__func__, device, [&](unsigned gpu) {
    const unsigned slot = mig_slot_of(device);
    return give_text(slot == 0 ? gpu_uuid(gpu) : mig_uuid(gpu, slot), buffer, size);
  });
}

Status nvmlDeviceGetName(Device device, char* buffer, unsigned size) {
  return answer(__func__, device, [&](unsigned gpu) {
    if (mig_slot_of(device) == 0) return give_text(gpu_name(gpu), buffer, size);
    return give_text(fmt::format("{} MIG {}", gpu_name(gpu), find_text(gpu, mig_key(device, "profile")).value_or("")),
                     buffer, size);
  });
}

Status nvmlDeviceGetSerial(Device device, char* buffer, unsigned size) {
  return answer(__func__, device,
                [&](unsigned gpu) { return give_text(fmt::format("16500000000{:02}", gpu), buffer, size); });
}

Status nvmlDeviceGetVbiosVersion(Device device, char* buffer, unsigned size) {
  return answer(__func__, device, [&](unsigned /*gpu*/) { return give_text("96.00.DA.00.0C", buffer, size); });
}

Status nvmlDeviceGetPciInfo_v3(Device device, PciInfo* info) {
  return answer(__func__, device, [&](unsigned gpu) {
    fill_pci_info(gpu_bus(gpu), info);
    give(gpu, "pci_id", info->device_id, &info->device_id);
    give(gpu, "pci_subsystem_id", 0x16c110de, &info->subsystem_id);
  });
}

Status nvmlDeviceGetMinorNumber(Device device, unsigned* minor) {
  return reading(__func__, device, "minor", gpu_of(device), minor);
}

Status nvmlDeviceGetPersistenceMode(Device device, unsigned* mode) {
  return reading(__func__, device, "persistence", 1, mode);
}

Status nvmlDeviceGetMemoryInfo(Device device, MemoryV1* memory) {
  return answer(__func__, device, [&](unsigned /*gpu*/) { return give_memory(device, memory); });
}

Status nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* memory) {
  if (memory->version != MemoryV2{}.version) return Status::struct_version_mismatch;
  return answer(__func__, device, [&](unsigned /*gpu*/) { return give_memory(device, memory); });
}

Status nvmlDeviceGetMigMode(Device device, unsigned* current, unsigned* pending) {
  return answer(__func__, device, [&](unsigned gpu) {
    const Status status = give(gpu, "mig_mode", has_mig_on(gpu) ? 1 : 0, current);
    return status == Status::success ? give(gpu, "mig_pending", *current, pending) : status;
  });
}

Status nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned* count) {
  return reading(__func__, device, "max_mig_devices", 7, count);
}

Status nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned index, Device* mig_device) {
  return answer(__func__, device, [&](unsigned gpu) {
    *mig_device = handle_of(gpu, index + 1);
    return find_text(gpu, mig_key(*mig_device, "profile")) ? Status::success : Status::not_found;
  });
}

Status nvmlDeviceGetGpuInstanceId(Device device, unsigned* id) {
  return reading(__func__, device, mig_key(device, "gpu_instance"), mig_slot_of(device), id);
}

Status nvmlDeviceGetComputeInstanceId(Device device, unsigned* id) {
  return reading(__func__, device, mig_key(device, "compute_instance"), 0, id);
}

Status nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, Process* processes) {
  return answer(__func__, device, [&](unsigned gpu) {
    const unsigned room = *count;
    for (*count = 0; const auto pid = find_number(gpu, fmt::format("processes/{}/pid", *count)); ++*count) {
      if (*count >= room) continue;
      processes[*count] = {.pid = static_cast<unsigned>(*pid), .gpu_instance = ~0U, .compute_instance = ~0U};
      if (const auto instance = find_number(gpu, fmt::format("processes/{}/gpu_instance", *count)))
        processes[*count].gpu_instance = static_cast<unsigned>(*instance);
      give(gpu, fmt::format("processes/{}/memory_mib", *count), 1, &processes[*count].memory_bytes, 1 << 20);
    }
    return *count > room ? Status::insufficient_size : Status::success;
  });
}

// As with the driver, only processes that were busy are listed.
Status nvmlDeviceGetProcessUtilization(Device device, ProcessUse* samples, unsigned* count, std::uint64_t /*since*/) {
  return answer(__func__, device, [&](unsigned gpu) {
    const unsigned room = std::exchange(*count, 0);
    for (unsigned i = 0; const auto pid = find_number(gpu, fmt::format("processes/{}/pid", i)); ++i) {
      const auto percent = static_cast<unsigned>(number(gpu, fmt::format("processes/{}/utilization", i)));
      if (percent == 0) continue;
      if (*count == room) return Status::insufficient_size;
      samples[(*count)++] = {static_cast<unsigned>(*pid), static_cast<std::uint64_t>(seconds_running() * 1e6), percent};
    }
    return *count == 0 ? Status::not_found : Status::success;
  });
}

Status nvmlDeviceGetGraphicsRunningProcesses_v3(Device device, unsigned* count, Process* /*processes*/) {
  return answer(__func__, device, [&](unsigned /*gpu*/) { *count = 0; });
}

}  // extern "C"
}  // namespace stand_in
