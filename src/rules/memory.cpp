// ECC, row remapping and page retirement. Lifetime counters alone are history, not harm.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

using enum Severity;
constexpr Handling kWornOut{"memory-worn-out", critical, Action::service_hardware};
constexpr Handling kPending{"memory-repair-pending", critical, Action::reset_gpu};
constexpr Handling kSparesLow{"memory-spares-low", warning, Action::watch};

// NVIDIA replaces a GPU that has retired 60 pages, and the table of retired pages holds 64.
constexpr std::int64_t kPagesForReplacement = 60;
constexpr std::int64_t kPagesNearlyFull = 63;
constexpr std::int64_t kManyCorrectedErrors = 10'000;

struct FlagRule {
  Flag Gpu::*flag;
  Handling handling;
  std::string_view what;
  std::string_view reading;
};

constexpr auto kFlagRules = std::to_array<FlagRule>({
    {&Gpu::remap_failed,
     {"row-remap-failed", critical, Action::service_hardware},
     "failed to remap a bad row of memory",
     "remapping failure occurred: yes"},
    {&Gpu::sram_threshold_exceeded, kWornOut, "has passed NVIDIA's limit for uncorrectable SRAM errors",
     "SRAM threshold exceeded: yes"},
    {&Gpu::unrepairable_memory, kWornOut, "has memory that cannot be repaired", "unrepairable memory: yes"},
    {&Gpu::remap_pending, kPending, "has a row remap pending", "remapped rows, pending: yes"},
    {&Gpu::retirement_pending, kPending, "has a page retirement pending", "retired pages, pending: yes"},
    {&Gpu::repair_pending, kPending, "has a channel or TPC repair pending", "repair pending: yes"},
    {&Gpu::inforom_corrupt,
     {"inforom-corrupt", warning, Action::service_hardware},
     "has a corrupted InfoROM",
     "the InfoROM is corrupted"},
});

// The count stays up until the driver is reloaded, even after the driver has dealt with the error.
bool driver_has_dealt_with_errors(const Gpu& gpu) {
  if (gpu.recovery) return gpu.recovery == Recovery::none;
  return (gpu.remap_pending == false && gpu.rows_remapped_uncorrected > 0) ||
         (gpu.retirement_pending == false && gpu.pages_retired_uncorrected > 0);
}

void judge_gpu(const NodeView& view, GpuRef ref, Findings& findings) {
  const Gpu& gpu = view.node.gpus[ref];
  const auto report = [&](const Handling& handling, std::string_view what, std::string reading) {
    findings.push_back(view.about_gpu(ref, handling, what, std::move(reading)));
  };
  for (const FlagRule& rule : kFlagRules) {
    if (gpu.*rule.flag == true) report(rule.handling, rule.what, std::string(rule.reading));
  }

  if (const std::int64_t errors = gpu.uncorrected_volatile.value_or(0); errors > 0) {
    const bool handled = driver_has_dealt_with_errors(gpu);
    report({"ecc-uncorrectable", handled ? warning : critical, handled ? Action::watch : Action::reset_gpu},
           fmt::format("has had {} since the driver loaded{}", counted(errors, "uncorrectable ECC error"),
                       handled ? "; the driver asks for no reset" : ""),
           fmt::format("volatile uncorrectable errors: {}", errors));
  }
  if (const std::int64_t errors = gpu.corrected_volatile.value_or(0); errors >= kManyCorrectedErrors) {
    report({"ecc-correctable", warning, Action::watch},
           fmt::format("has corrected {} ECC errors since the driver loaded", errors),
           fmt::format("volatile correctable errors: {}", errors));
  }
  if (const std::int64_t pages = gpu.pages_retired_corrected.value_or(0) + gpu.pages_retired_uncorrected.value_or(0);
      pages >= kPagesForReplacement) {
    report(pages >= kPagesNearlyFull ? kWornOut : kSparesLow,
           fmt::format("has retired {} pages of memory; NVIDIA replaces a GPU at {}", pages, kPagesForReplacement),
           fmt::format("retired pages: {}", pages));
  }
  if (const std::int64_t banks = gpu.banks_without_spares.value_or(0); banks > 0) {
    report(kSparesLow, fmt::format("has {} with no spare rows left", counted(banks, "memory bank")),
           fmt::format("banks without spare rows: {}", banks));
  }
}

}  // namespace

void judge_memory(const NodeView& view, Findings& findings) {
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) judge_gpu(view, gpu, findings);
}

}  // namespace gpuward
