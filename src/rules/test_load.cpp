#include "rules/test_load.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

using enum Severity;

struct Observed {
  const NodeView& view;
  GpuRef gpu;
  std::string_view test;
  Findings& findings;

  void add(const Handling& handling, std::string_view what, std::string reading) const {
    Finding& finding =
        findings.emplace_back(view.about_gpu(gpu, handling, fmt::format("{} in the {} test", what, test), ""));
    finding.evidence.push_back({std::string(test), std::move(reading)});
  }
};

void judge_ecc(const Observed& seen, const TestLoad& load) {
  // One corrected error in a quarter of an hour can be a cosmic ray.
  constexpr std::int64_t kManyCorrected = 10;
  if (load.uncorrected_errors > 0) {
    seen.add({"ecc-uncorrectable", critical, Action::reset_gpu}, "had an uncorrectable memory error",
             counted(load.uncorrected_errors, "new uncorrected error"));
  }
  if (load.corrected_errors == 0) return;
  seen.add(load.corrected_errors >= kManyCorrected ? Handling{"ecc-correctable", warning, Action::watch}
                                                   : Handling{"ecc-correctable"},
           "corrected memory errors", counted(load.corrected_errors, "new corrected error"));
}

void judge_links(const Observed& seen, const TestLoad& load, const Thresholds& limits) {
  const double minutes = std::max(load.seconds / 60, 1.0);
  for (const NvLink& link : load.erring_links) {
    const std::string reading =
        fmt::format("link {}: {} CRC errors, {} replays and {} recoveries", link.index, link.crc_errors.value_or(0),
                    link.replays.value_or(0), link.recoveries.value_or(0));
    const double rate = static_cast<double>(std::max(link.crc_errors, link.replays).value_or(0)) / minutes;
    const std::string what = fmt::format("had errors on NVLink {}", link.index);
    if (link.up == false) {
      seen.add({"nvlink-fault", critical, Action::reset_gpu}, fmt::format("lost NVLink {}", link.index), reading);
    } else if (rate >= limits.nvlink_critical_errors_per_minute) {
      seen.add({"nvlink-errors", critical, Action::reset_gpu}, what, reading);
    } else if (rate >= limits.nvlink_errors_per_minute ||
               static_cast<double>(link.recoveries.value_or(0)) >= limits.nvlink_recoveries) {
      seen.add({"nvlink-errors", warning, Action::watch}, what, reading);
    }
  }
}

// Running into the power limit is what the tests are meant to do.
void judge_clocks(const Observed& seen, const TestLoad& load, const Thresholds& limits) {
  constexpr std::int64_t kFewestSamples = 3;
  const double share =
      static_cast<double>(load.throttled_samples) / static_cast<double>(std::max<std::int64_t>(load.samples, 1));
  if (load.throttled_samples < kFewestSamples || share < limits.throttle_share) return;
  const auto has = [&](std::int64_t bits) { return (load.clock_reasons & bits) != 0; };
  const auto [id, cause] = has(clock_reason::kPowerBrake)
                               ? std::pair<FindingId, const char*>(FindingId("power-brake"), "the server's power brake")
                           : has(clock_reason::kHardwareThermal | clock_reason::kSoftwareThermal)
                               ? std::pair<FindingId, const char*>(FindingId("thermal-slowdown"), "heat")
                               : std::pair<FindingId, const char*>(FindingId("hardware-slowdown"), "its hardware");
  seen.add({id, warning, Action::watch}, fmt::format("was slowed by {}", cause),
           fmt::format("{:.0f}% of the time, at {} MHz and up to {} C", 100 * share, load.sm_clock_mhz.value_or(0),
                       load.hottest_c.value_or(0)));
}

}  // namespace

void judge_test_load(const NodeView& view, const TestResult& result, const Thresholds& thresholds, Findings& findings) {
  const auto gpu = view.node.gpu_with_uuid(result.device.gpu);
  if (!gpu || !result.load) return;
  const Observed seen{view, *gpu, name_of(result.kind), findings};
  judge_ecc(seen, *result.load);
  judge_links(seen, *result.load, thresholds);
  if (result.end != TestEnd::overheated) judge_clocks(seen, *result.load, thresholds);
}

}  // namespace gpuward
