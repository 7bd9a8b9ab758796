#include <fmt/core.h>

#include "nvml/entry.h"

namespace stand_in {
extern "C" {

Status nvmlDeviceGetEccMode(Device device, unsigned* current, unsigned* pending) {
  const Status status = reading(__func__, device, "ecc", 1, current);
  *pending = *current;
  return status;
}

Status nvmlDeviceGetTotalEccErrors(Device device, unsigned type, unsigned period, std::uint64_t* count) {
  return answer(__func__, device, [&](unsigned gpu) {
    if (!flag(gpu, "ecc", true) || find_text(gpu, "ecc")) return Status::not_supported;
    return give(gpu,
                fmt::format("{}_{}", type == kCorrected ? "corrected" : "uncorrected",
                            period == kVolatile ? "volatile" : "aggregate"),
                0, count);
  });
}

Status nvmlDeviceGetRemappedRows(Device device, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                                 unsigned* failed) {
  return answer(__func__, device, [&](unsigned gpu) {
    give(gpu, "rows_remapped_corrected", 0, corrected);
    give(gpu, "rows_remapped_uncorrected", 0, uncorrected);
    give(gpu, "remap_failed", 0, failed);
    return give(gpu, "remap_pending", 0, pending);
  });
}

Status nvmlDeviceGetRowRemapperHistogram(Device device, RemapHistogram* banks) {
  return answer(__func__, device, [&](unsigned gpu) {
    *banks = {};
    give(gpu, "banks_low_on_spares", 0, &banks->low);
    const Status status = give(gpu, "banks_without_spares", 0, &banks->none);
    banks->max = 2560 - banks->low - banks->none;
    return status;
  });
}

Status nvmlDeviceGetRetiredPagesPendingStatus(Device device, unsigned* pending) {
  return answer(__func__, device, [&](unsigned gpu) {
    return find_number(gpu, "retirement_pending") ? give(gpu, "retirement_pending", 0, pending) : Status::not_supported;
  });
}

Status nvmlDeviceGetSramEccErrorStatus(Device device, SramStatus* status) {
  if (status->version != SramStatus{}.version) return Status::struct_version_mismatch;
  return reading(__func__, device, "sram_threshold_exceeded", 0, &status->threshold_exceeded);
}

Status nvmlDeviceGetRepairStatus(Device device, RepairStatus* status) {
  return reading(__func__, device, "repair_pending", 0, &status->channel_pending);
}

Status nvmlDeviceGetUnrepairableMemoryFlag_v1(Device device, UnrepairableMemory* memory) {
  return reading(__func__, device, "unrepairable_memory", 0, &memory->present);
}

}  // extern "C"
}  // namespace stand_in
