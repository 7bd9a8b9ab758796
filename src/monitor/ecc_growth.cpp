// Correctable ECC errors, week over week.

#include <fmt/core.h>

#include "monitor/trends.h"

namespace gpuward {
namespace {

struct Week {
  std::int64_t errors = 0;
  double watched_s = 0;
};

Week week_of(const KnownGpu& known, std::int64_t weeks_ago) {
  const std::int64_t last = known.days.back().day - 7 * weeks_ago;
  Week week;
  for (const GpuDay& day : known.days) {
    if (day.day > last || day.day <= last - 7) continue;
    week.errors += day.corrected_errors;
    week.watched_s += day.watched_s;
  }
  return week;
}

std::string headroom(const Gpu& gpu) {
  if (gpu.rows_remapped_uncorrected) {
    return fmt::format(
        "rows remapped: {} for corrected and {} for uncorrected errors; banks low on spare rows: {}, with none: {}. "
        "NVIDIA "
        "replaces a GPU when a remap fails: after 8 for uncorrected errors in one bank, or 512 in all",
        gpu.rows_remapped_corrected.value_or(0), *gpu.rows_remapped_uncorrected, gpu.banks_low_on_spares.value_or(0),
        gpu.banks_without_spares.value_or(0));
  }
  if (!gpu.pages_retired_corrected) return "the GPU does not say how much spare memory it has";
  return fmt::format("pages retired: {}. NVIDIA replaces a GPU at 60",
                     *gpu.pages_retired_corrected + gpu.pages_retired_uncorrected.value_or(0));
}

}  // namespace

void judge_ecc_growth(const Look& look, GpuRef ref, const KnownGpu& known, Findings& findings) {
  // A week that was only half watched would make any steady rate look like growth.
  constexpr double kEnoughOfAWeek = 6 * kSecondsPerDay;
  const Gpu& gpu = look.view.node.gpus[ref];
  const Week now = week_of(known, 0);
  const Week before = week_of(known, 1);
  const auto errors = static_cast<double>(now.errors);
  const auto least = static_cast<double>(look.thresholds.ecc_weekly_errors);
  const bool grows = look.incident("ecc-correctable-growing", gpu) != nullptr
                         ? errors >= least * look.thresholds.clear_ratio && now.errors > before.errors
                         : errors >= least &&
                               errors >= look.thresholds.ecc_growth * static_cast<double>(before.errors) &&
                               before.watched_s >= kEnoughOfAWeek;
  if (!grows) return;

  const Week earliest = week_of(known, 2);
  Finding finding = look.view.about_gpu(
      ref, {"ecc-correctable-growing", Severity::warning, Action::watch},
      fmt::format("has corrected {} ECC errors this week, up from {} the week before", now.errors, before.errors),
      headroom(gpu));
  finding.evidence.insert(
      finding.evidence.begin(),
      {"history", fmt::format("corrected errors by week: {}{}, {}",
                              earliest.watched_s >= kEnoughOfAWeek ? fmt::format("{}, ", earliest.errors) : "",
                              before.errors, now.errors)});
  findings.push_back(std::move(finding));
}

}  // namespace gpuward
