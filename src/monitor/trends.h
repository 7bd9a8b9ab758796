#pragma once

#include <map>

#include "monitor/look.h"
#include "monitor/rates.h"

namespace gpuward {

// The rules over time for one GPU. Feeds its daily record too.
class Trends {
 public:
  void observe(const Look& look, GpuRef ref, KnownGpu& known, Findings& findings);

 private:
  struct Link {
    Counter crc_errors;
    Counter replays;
    Counter recoveries;
  };
  struct LinkWindows {
    Window crc_errors;
    Window replays;
    Window recoveries;
  };
  struct Throttling {
    Window seconds;
    Window clock_lost;  // share of the top clock, times seconds
  };

  void watch_nvlinks(const Look& look, GpuRef ref, GpuDay& today, Findings& findings);
  void watch_pcie(const Look& look, GpuRef ref, GpuDay& today, Findings& findings);
  void watch_throttling(const Look& look, GpuRef ref, GpuDay& today, Findings& findings);

  Counter corrected_;
  Counter uncorrected_;
  Counter pcie_replays_;
  Window pcie_window_;
  std::vector<Link> links_;
  std::map<std::int64_t, LinkWindows> erring_links_;
  Window nvlinks_watched_;
  std::array<Throttling, 3> throttling_;
  Decimal last_observed_;
};

// From the daily records alone.
void judge_ecc_growth(const Look& look, GpuRef ref, const KnownGpu& known, Findings& findings);

}  // namespace gpuward
