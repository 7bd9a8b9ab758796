#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

void read_ecc(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  unsigned current = 0;
  unsigned pending = 0;
  if (probe.ask("ECC mode", kEccMode, &current, &pending) == Status::success) gpu.ecc_enabled = current != 0;
  gpu.corrected_volatile = probe.counter(vital_reading::kEcc, kEccErrors, kCorrected, kVolatile);
  gpu.uncorrected_volatile = probe.counter(vital_reading::kEcc, kEccErrors, kUncorrected, kVolatile);
  gpu.corrected_aggregate = probe.counter(vital_reading::kEcc, kEccErrors, kCorrected, kAggregate);
  gpu.uncorrected_aggregate = probe.counter(vital_reading::kEcc, kEccErrors, kUncorrected, kAggregate);
  if (const auto sram = probe.get<SramStatus>("SRAM errors", kSramStatus)) {
    gpu.sram_threshold_exceeded = sram->threshold_exceeded != 0;
  }
}

void read_row_remapping(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (probe.ask("row remapping", kRemappedRows, &corrected, &uncorrected, &pending, &failed) == Status::success) {
    gpu.rows_remapped_corrected = corrected;
    gpu.rows_remapped_uncorrected = uncorrected;
    gpu.remap_pending = pending != 0;
    gpu.remap_failed = failed != 0;
  }
  if (const auto banks = probe.get<RemapHistogram>("row remapping", kRemapHistogram)) {
    gpu.banks_low_on_spares = banks->low;
    gpu.banks_without_spares = banks->none;
  }
}

void read_page_retirement(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  gpu.retirement_pending = as_flag(probe.number("retired pages", kRetirementPending));
  const auto pages =
      probe.fields("retired pages", {{.id = field::kRetiredCorrected}, {.id = field::kRetiredUncorrected}});
  gpu.pages_retired_corrected = pages[0];
  gpu.pages_retired_uncorrected = pages[1];
}

}  // namespace

void read_memory_health(const GpuProbe& probe) {
  read_ecc(probe);
  read_row_remapping(probe);
  read_page_retirement(probe);
  if (const auto repair = probe.get<RepairStatus>("repair status", kRepairStatus)) {
    probe.gpu().repair_pending = repair->channel_pending != 0 || repair->tpc_pending != 0;
  }
  if (const auto unrepairable = probe.get<UnrepairableMemory>("repair status", kUnrepairableMemory)) {
    probe.gpu().unrepairable_memory = unrepairable->present != 0;
  }
}

}  // namespace gpuward::nvml
