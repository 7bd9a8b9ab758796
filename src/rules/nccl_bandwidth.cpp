#include "rules/nccl_bandwidth.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuward {
namespace {

using Outcome = BandwidthComparison::Outcome;

// Runs on a sound node differ by a few percent. nccl-tests allows its own minimum the same tenth.
constexpr double kShareOfBaseline = 0.9;

// Smaller messages measure latency, and come nowhere near the peak.
constexpr std::int64_t kLargeMessage = 16 << 20;

BandwidthComparison against_baseline(double measured, double baseline, std::string_view where) {
  return {measured < kShareOfBaseline * baseline ? Outcome::low : Outcome::enough,
          fmt::format("{:g} GB/s {}, against a baseline of {:g}", measured, where, baseline)};
}

bool is_alike(const NcclRun& a, const NcclRun& b) {
  return a.collective == b.collective && a.ranks == b.ranks && a.host_count == b.host_count;
}

// At the largest size that both have. Where several earlier runs fit, those on the same hosts count, by their median.
std::optional<BandwidthComparison> against_runs(const NcclRun& run, const std::vector<NcclRun>& earlier) {
  std::vector<const NcclRun*> alike;
  for (const NcclRun& other : earlier) {
    if (is_alike(run, other)) alike.push_back(&other);
  }
  for (auto size = run.sizes.rbegin(); size != run.sizes.rend(); ++size) {
    std::vector<double> anywhere;
    std::vector<double> here;
    for (const NcclRun* other : alike) {
      const auto same = std::ranges::find(other->sizes, size->bytes, &NcclSize::bytes);
      if (same == other->sizes.end() || same->busbw < 1) continue;  // two decimals are too coarse below that
      (std::ranges::is_permutation(run.hosts, other->hosts) ? here : anywhere).push_back(same->busbw);
    }
    std::vector<double>& figures = here.empty() ? anywhere : here;
    if (figures.empty()) continue;
    std::ranges::sort(figures);
    return against_baseline(size->busbw, figures[figures.size() / 2], fmt::format("at {} bytes", size->bytes));
  }
  return std::nullopt;
}

BandwidthComparison compare(const NcclRun& run, const Policy& policy) {
  const auto not_compared = [](std::string why) { return BandwidthComparison{Outcome::not_compared, std::move(why)}; };
  const NcclBaseline* baseline = policy.nccl_baseline.get();
  if (run.completion != Completion::complete) return not_compared("the run did not complete");
  if (run.ranks == 1) return not_compared("a run with one rank uses no link");
  if (baseline != nullptr) {
    if (auto comparison = against_runs(run, baseline->runs)) return std::move(*comparison);
  }

  const Decimal figure = baseline != nullptr ? baseline->busbw : std::nullopt;
  const bool spans_hosts = run.host_count > 1;
  const Decimal floor = run.host_count == 0 ? std::nullopt
                        : spans_hosts       ? policy.nccl_busbw_between_nodes
                                            : policy.nccl_busbw_in_node;
  if (!figure && !floor) {
    if (baseline != nullptr)
      return not_compared(
          "the baseline has no run with the same collective, numbers of ranks and hosts, and message size");
    return not_compared(fmt::format("there is nothing to compare it with: pass --baseline, or set {} under [[expect]]",
                                    spans_hosts ? "nccl_busbw_between_nodes" : "nccl_busbw_in_node"));
  }
  if (!run.peak_busbw || run.sizes.empty() || run.sizes.back().bytes < kLargeMessage)
    return not_compared("the run has no message of 16 MiB or more, and so shows no peak");
  if (figure) return against_baseline(*run.peak_busbw, *figure, "at its peak");
  return {run.peak_busbw < floor ? Outcome::low : Outcome::enough,
          fmt::format("{:g} GB/s at its peak, against a configured floor of {:g}", *run.peak_busbw, floor.value_or(0))};
}

}  // namespace

BandwidthComparison compare_bandwidth(const NcclRun& run, const Policy& policy) {
  BandwidthComparison comparison = compare(run, policy);
  if (comparison.outcome == Outcome::low || !run.below_own_minimum) return comparison;
  return {Outcome::low, fmt::format("{:g} GB/s on average, under the minimum that the run itself was given",
                                    run.average_busbw.value_or(0))};
}

}  // namespace gpuward
