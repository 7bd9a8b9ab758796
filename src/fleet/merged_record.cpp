#include "fleet/merged_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fleet/hub_findings.h"
#include "fleet/job_identity.h"

namespace gpuward::fleet {
namespace {

using Span = Timeline::Span;

constexpr std::size_t kMostSpans = 32;
constexpr std::size_t kMostStrikes = 32;
constexpr std::size_t kMostGaps = 16;

void add_share_of(const Span& from, double share, Span& to) {
  for (const auto member :
       {&Span::utilization, &Span::sm_activity, &Span::memory_mib, &Span::cpus, &Span::disk_utilization})
    (to.*member).add(Total{(from.*member).sum * share, (from.*member).seconds * share});
}

double end_of(const JobRecord& part) {
  return part.ended_at.value_or(part.accounted_to);
}

// Each part's spans count from its own start, and are shared out among those of the whole that they overlap.
Timeline merge_timelines(std::span<const JobRecord> parts, const JobRecord& whole) {
  Timeline merged;
  const double length = end_of(whole) - whole.started_at;
  if (!std::isfinite(length) || length <= 0) return merged;
  merged.span_s = std::exp2(std::ceil(std::log2(std::max(length / kMostSpans, 1.0))));
  merged.spans.resize(static_cast<std::size_t>(std::ceil(length / merged.span_s)));
  for (const JobRecord& part : parts) {
    const double part_end = (end_of(part) - whole.started_at) / merged.span_s;
    const double step = part.timeline.span_s / merged.span_s;
    double to = (part.started_at - whole.started_at) / merged.span_s;
    for (const Span& span : part.timeline.spans) {
      const double from = to;
      to = std::min(from + step, part_end);
      if (!(to > from)) break;
      for (auto i = static_cast<std::size_t>(from); i < merged.spans.size() && static_cast<double>(i) < to; ++i) {
        const auto start = static_cast<double>(i);
        add_share_of(span, (std::min(to, start + 1) - std::max(from, start)) / (to - from), merged.spans[i]);
      }
    }
  }
  return merged;
}

std::vector<Gap> merge_gaps(std::span<const JobRecord> parts) {
  std::vector<Gap> all;
  for (const JobRecord& part : parts) all.insert(all.end(), part.gaps.begin(), part.gaps.end());
  std::ranges::sort(all, {}, &Gap::from);
  std::vector<Gap> merged;
  for (const Gap& gap : all) {
    if (merged.empty() || (gap.from > merged.back().to && merged.size() < kMostGaps)) merged.push_back(gap);
    merged.back().to = std::max(merged.back().to, gap.to);
  }
  return merged;
}

// The gravest, and of those the earliest, each with its node's name.
std::vector<Strike> merge_strikes(std::span<const JobRecord> parts) {
  std::vector<Strike> strikes;
  for (const JobRecord& part : parts) {
    for (const Strike& strike : part.strikes)
      strikes.emplace_back(strike).summary = fmt::format("{}: {}", part.node.value_or(""), strike.summary);
  }
  std::ranges::stable_sort(
      strikes, [](const Strike& a, const Strike& b) { return std::tie(b.blame, a.at) < std::tie(a.blame, b.at); });
  strikes.resize(std::min(strikes.size(), kMostStrikes));
  std::ranges::stable_sort(strikes, {}, &Strike::at);
  return strikes;
}

// Means, GPU time and energy stay right. The spans of time stay those of one device.
void add_use(const DeviceUse& more, DeviceUse& use) {
  for (const auto member :
       {&DeviceUse::held_to, &DeviceUse::held_s, &DeviceUse::shared_s, &DeviceUse::observed_s, &DeviceUse::occupied_s})
    use.*member = std::max(use.*member, more.*member);
  use.gpu_s += more.gpu_s;
  use.device.size += more.device.size;
  use.is_estimate = use.is_estimate || more.is_estimate;
  use.idle.add(more.idle);
  add_each(use.totals, more.totals);
  use.whole_utilization.add(more.whole_utilization);
  use.peak_memory_mib = std::max(use.peak_memory_mib, more.peak_memory_mib);
  use.peak_utilization = std::max(use.peak_utilization, more.peak_utilization);
}

void merge_devices(std::span<const JobRecord> parts, std::size_t most, MergedRecord& merged) {
  std::size_t count = 0;
  for (const JobRecord& part : parts) count += part.devices.size();
  const std::size_t parts_in_one = (parts.size() + most - 1) / most;
  const bool is_on_one_node = parts.front().node == parts.back().node;
  std::vector<DeviceUse>& devices = merged.record.devices;
  std::size_t begun_at = 0;  // the part with which the last of them began
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const DeviceUse& use : parts[i].devices) {
      if (count > most && !devices.empty() && i < begun_at + parts_in_one) {
        add_use(use, devices.back());
        merged.places.back().number.reset();
        continue;
      }
      begun_at = i;
      merged.places.push_back({parts[i].node.value_or(""), use.device.number()});
      devices.push_back(use);
      if (!is_on_one_node) devices.back().device.index = std::ssize(devices) - 1;
    }
  }
}

// That of the part which failed first, since the others often only followed it.
Text outcome_of(std::span<const JobRecord> parts) {
  const auto rank = [](const JobRecord& part) {
    const Flag failed = has_failed(part);
    return std::tuple(!part.workload.outcome, failed != true, failed == false, part.ended_at);
  };
  return std::ranges::min_element(parts, {}, rank)->workload.outcome;
}

}  // namespace

MergedRecord merge_records(std::span<const JobRecord> parts, std::size_t most_devices) {
  MergedRecord merged;
  if (parts.empty()) return merged;
  JobRecord& whole = merged.record;
  whole = parts.front();
  whole.workload = whole_of(std::move(whole.workload));
  whole.devices.clear();
  merge_devices(parts, most_devices, merged);
  if (parts.size() == 1) return merged;

  std::vector<std::string> nodes{parts.front().node.value_or("")};
  for (const JobRecord& part : parts.subspan(1)) {
    if (part.node != nodes.back()) nodes.push_back(part.node.value_or(""));
    if (part.driver != whole.driver) whole.driver.reset();
    if (part.ended_at > whole.ended_at) whole.end_is_estimate = part.end_is_estimate;
    whole.started_at = std::min(whole.started_at, part.started_at);
    whole.accounted_to = std::max({whole.accounted_to, end_of(whole), end_of(part)});
    whole.ended_at = whole.ended_at && part.ended_at ? std::max(whole.ended_at, part.ended_at) : std::nullopt;
    whole.has_allocation = whole.has_allocation && part.has_allocation;
    add_each(whole.host, part.host);
    add_each(whole.host_while_idle, part.host_while_idle);
    whole.peak_rss_mib = std::max(whole.peak_rss_mib, part.peak_rss_mib);
  }
  whole.end_is_estimate = whole.end_is_estimate && whole.ended_at;
  whole.node = names_text(nodes);
  // That marks a record as one node's part.
  if (nodes.size() > 1) whole.workload.nodes.reset();
  whole.workload.outcome = whole.ended_at ? outcome_of(parts) : std::nullopt;
  whole.gaps = merge_gaps(parts);
  whole.strikes = merge_strikes(parts);
  whole.timeline = merge_timelines(parts, whole);
  return merged;
}

}  // namespace gpuward::fleet
