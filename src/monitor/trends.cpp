#include "monitor/trends.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "rules/test_record.h"

namespace gpuward {
namespace {

using enum Severity;
constexpr std::string_view kThrottlingClears = "it runs at full speed for most of a window";

// Hysteresis: an open finding stays until the value is well under the limit, over a whole window. A window is not whole
// just after a restart.
bool exceeds(double value, double limit, bool is_open, const Window& window, const Look& look) {
  return value >= limit || (is_open && (value >= limit * look.thresholds.clear_ratio || !window.is_full()));
}

// Adds `finding`, or the open incident as it was while the window has nothing to say about it yet.
void report(Finding finding, bool has_data, const Incident* open, const Look& look, Findings& findings) {
  findings.push_back(has_data || open == nullptr ? std::move(finding) : attached(open->finding, look.view));
}

GpuDay& day_of(const Look& look, KnownGpu& known) {
  const auto day = static_cast<std::int64_t>(look.watched_s / kSecondsPerDay);
  if (known.days.empty() || known.days.back().day != day) {
    if (std::ssize(known.days) >= kDaysInMemory) known.days.erase(known.days.begin());
    known.days.push_back({.day = day, .started_at = look.date});
  }
  return known.days.back();
}

// The replays that a link at the PCIe specification's worst allowed error rate, 1e-12, would make.
double allowed_replays_per_minute(const Gpu& gpu) {
  constexpr std::array kGigatransfers{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
  const std::int64_t generation =
      std::clamp<std::int64_t>(gpu.pcie_max_generation.value_or(5), 1, kGigatransfers.size());
  return std::ceil(kGigatransfers.at(generation - 1) * 0.06 *
                   static_cast<double>(std::max<std::int64_t>(gpu.pcie_max_width.value_or(16), 1)));
}

std::string peer_of(const Gpu& gpu, std::int64_t index) {
  const auto link = std::ranges::find(gpu.nvlinks, index, &NvLink::index);
  if (link == gpu.nvlinks.end() || !link->peer) return "";
  return fmt::format(" to {} {}", link->peer_is_switch == true ? "NVSwitch" : "GPU", link->peer->text());
}

}  // namespace

void Trends::observe(const Look& look, GpuRef ref, KnownGpu& known, Findings& findings) {
  const Gpu& gpu = look.view.node.gpus[ref];
  // What a counter gained while the GPU could not be read belongs to no window.
  constexpr double kLongestBlindSeconds = 60;
  if (last_observed_ && look.watched_s - *last_observed_ > look.elapsed_s + kLongestBlindSeconds) {
    links_.clear();
    pcie_replays_ = {};
  }
  last_observed_ = look.watched_s;

  GpuDay& today = day_of(look, known);
  today.watched_s += look.elapsed_s;
  if (is_under_load(gpu)) today.busy_s += look.elapsed_s;
  today.hottest_c = std::max(today.hottest_c, gpu.temperature_c);
  today.corrected_errors +=
      corrected_.increase(gpu.corrected_aggregate ? gpu.corrected_aggregate : gpu.corrected_volatile);
  today.uncorrected_errors +=
      uncorrected_.increase(gpu.uncorrected_aggregate ? gpu.uncorrected_aggregate : gpu.uncorrected_volatile);
  if (gpu.rows_remapped_corrected)
    today.rows_remapped = *gpu.rows_remapped_corrected + gpu.rows_remapped_uncorrected.value_or(0);

  watch_nvlinks(look, ref, today, findings);
  watch_pcie(look, ref, today, findings);
  watch_throttling(look, ref, today, findings);
  judge_ecc_growth(look, ref, known, findings);
}

void Trends::watch_nvlinks(const Look& look, GpuRef ref, GpuDay& today, Findings& findings) {
  constexpr int kSustainedParts = 3;
  const Gpu& gpu = look.view.node.gpus[ref];
  const Thresholds& limits = look.thresholds;
  const auto add = [&](Window& window, std::int64_t amount) {
    window.add(static_cast<double>(amount), look.watched_s, limits.nvlink_window);
  };
  add(nvlinks_watched_, 0);
  for (const NvLink& link : gpu.nvlinks) {
    links_.resize(std::max<std::size_t>(links_.size(), link.index + 1));
    Link& counters = links_[link.index];
    const std::array gains{counters.crc_errors.increase(link.crc_errors), counters.replays.increase(link.replays),
                           counters.recoveries.increase(link.recoveries)};
    // Links count errors while they train.
    if (gains == decltype(gains){} || look.view.is_just_booted()) continue;
    LinkWindows& windows = erring_links_[link.index];
    add(windows.crc_errors, gains[0]);
    add(windows.replays, gains[1]);
    add(windows.recoveries, gains[2]);
    today.nvlink_errors += gains[0] + gains[1] + gains[2];
  }

  const Incident* open = look.incident("nvlink-errors", gpu);
  const bool was_critical = open != nullptr && open->finding.action == Action::reset_gpu;
  const double minutes = limits.nvlink_window.count() / 60;
  const double eased = open != nullptr ? limits.clear_ratio : 1;
  std::vector<std::string> bad_links;
  std::vector<Evidence> evidence;
  bool is_critical = false;
  for (auto& [index, windows] : erring_links_) {
    for (Window* window : {&windows.crc_errors, &windows.replays, &windows.recoveries}) add(*window, 0);
    const Window& worst = windows.crc_errors.sum() >= windows.replays.sum() ? windows.crc_errors : windows.replays;
    const double rate = worst.sum() / minutes;
    if (rate < limits.nvlink_errors_per_minute * eased && windows.recoveries.sum() < limits.nvlink_recoveries * eased)
      continue;
    is_critical = is_critical || (was_critical ? rate >= limits.nvlink_critical_errors_per_minute * limits.clear_ratio
                                               : rate >= limits.nvlink_critical_errors_per_minute &&
                                                     worst.parts_over(limits.nvlink_critical_errors_per_minute *
                                                                      minutes / 10) >= kSustainedParts);
    bad_links.push_back(std::to_string(index));
    evidence.push_back(
        {gpu.source, fmt::format("link {}{}: {:.0f} CRC errors, {:.0f} replays and {:.0f} recoveries in {}", index,
                                 peer_of(gpu, index), windows.crc_errors.sum(), windows.replays.sum(),
                                 windows.recoveries.sum(), format_duration(limits.nvlink_window))});
  }
  const bool is_relearning = open != nullptr && !nvlinks_watched_.is_full();
  if (bad_links.empty() && !is_relearning) return;
  Finding finding = look.view.about_gpu(
      ref, {"nvlink-errors", is_critical ? critical : warning, is_critical ? Action::reset_gpu : Action::watch},
      "has rising error counts on NVLink " + join(bad_links, ", "), "");
  finding.evidence = std::move(evidence);
  finding.clears_when = "the errors slow down for a whole window";
  report(std::move(finding), !bad_links.empty() && !(is_relearning && was_critical && !is_critical), open, look,
         findings);
}

void Trends::watch_pcie(const Look& look, GpuRef ref, GpuDay& today, Findings& findings) {
  const Gpu& gpu = look.view.node.gpus[ref];
  const Seconds length = look.thresholds.pcie_window;
  const std::int64_t gain = pcie_replays_.increase(gpu.pcie_replays);
  today.pcie_replays += gain;
  pcie_window_.add(static_cast<double>(gain), look.watched_s, length);

  const double rate = pcie_window_.sum() / (length.count() / 60);
  const double limit = look.thresholds.pcie_replays_per_minute.value_or(allowed_replays_per_minute(gpu));
  const Incident* open = look.incident("pcie-replays", gpu);
  if (!exceeds(rate, limit, open != nullptr, pcie_window_, look)) return;
  report(look.view.about_gpu(ref, {"pcie-replays", warning, Action::watch},
                             fmt::format("resends {:.0f} PCIe packets a minute", rate),
                             fmt::format("{:.0f} replays in {}; the limit is {:.0f} a minute", pcie_window_.sum(),
                                         format_duration(length), limit)),
         pcie_window_.is_full() || rate >= limit, open, look, findings);
}

void Trends::watch_throttling(const Look& look, GpuRef ref, GpuDay& today, Findings& findings) {
  struct Cause {
    std::int64_t bits;
    FindingId id;
    std::string_view name;
  };
  static constexpr std::array<Cause, 3> kCauses{
      {{clock_reason::kPowerBrake, "power-brake", "the server's power brake"},
       {clock_reason::kHardwareThermal | clock_reason::kSoftwareThermal, "thermal-slowdown", "heat"},
       {clock_reason::kHardwareSlowdown, "hardware-slowdown", "a hardware slowdown"}}};
  const Gpu& gpu = look.view.node.gpus[ref];
  const Thresholds& limits = look.thresholds;
  const auto* present = std::ranges::find_if(
      kCauses, [&](const Cause& cause) { return (gpu.clock_reasons.value_or(0) & cause.bits) != 0; });
  // Without GPM, a GPU in MIG mode shows that it works only by having processes.
  const bool is_loaded = is_under_load(gpu) || (gpu.mig_enabled == true && !gpu.processes.empty());
  const bool works = is_loaded && !is_under_test(look.view.node.tests, gpu);
  const bool has_clocks = gpu.sm_clock_mhz && gpu.max_sm_clock_mhz > 0;
  const double lost_now =
      has_clocks
          ? std::max(0.0, 1 - static_cast<double>(*gpu.sm_clock_mhz) / static_cast<double>(*gpu.max_sm_clock_mhz))
          : 0;

  for (std::size_t i = 0; i < kCauses.size(); ++i) {
    const Cause& cause = kCauses.at(i);
    Throttling& record = throttling_.at(i);
    const double seconds = works && present == &cause ? look.elapsed_s : 0;
    today.throttled_s += seconds;
    record.seconds.add(seconds, look.watched_s, limits.throttle_window);
    record.clock_lost.add(seconds * lost_now, look.watched_s, limits.throttle_window);

    const double share = std::min(record.seconds.sum() / limits.throttle_window.count(), 1.0);
    const double lost = record.seconds.sum() > 0 ? record.clock_lost.sum() / record.seconds.sum() : 0;
    // The critical finding of the same name is about this moment, and has no window to wait out.
    const Incident* open = look.incident(cause.id, gpu);
    if (open != nullptr && open->finding.clears_when != kThrottlingClears) open = nullptr;
    if (!exceeds(share, limits.throttle_share, open != nullptr, record.seconds, look)) continue;
    if (!exceeds(lost, limits.throttle_clock_loss, open != nullptr, record.seconds, look)) continue;
    Finding finding =
        look.view.about_gpu(ref, {cause.id, warning, Action::watch},
                            fmt::format("was slowed by {} for {:.0f}% of the last {}, losing {:.0f}% of its clock",
                                        cause.name, 100 * share, format_duration(limits.throttle_window), 100 * lost),
                            fmt::format("now at {} of {} MHz and {} C", gpu.sm_clock_mhz.value_or(0),
                                        gpu.max_sm_clock_mhz.value_or(0), gpu.temperature_c.value_or(0)));
    finding.clears_when = kThrottlingClears;
    report(std::move(finding), record.seconds.is_full() || share >= limits.throttle_share, open, look, findings);
  }
}

}  // namespace gpuward
