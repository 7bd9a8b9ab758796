#include "usage/credit.h"

#include <algorithm>
#include <cmath>

namespace gpuward {
namespace {

using Span = Timeline::Span;
constexpr double kInstant = 1e-3;
constexpr std::size_t kMostSpans = 32;

// Past the limit the last gap takes in what follows; each device's observed time stays exact.
void mark_gap(double from, double to, JobRecord& record) {
  constexpr std::size_t kMostGaps = 32;
  std::vector<Gap>& gaps = record.gaps;
  gaps.insert(std::ranges::upper_bound(gaps, from, {}, &Gap::from), {from, to});
  std::size_t kept = 0;
  for (const Gap& gap : gaps) {
    if (kept > 0 && (gap.from <= gaps[kept - 1].to + kInstant || kept == kMostGaps)) {
      gaps[kept - 1].to = std::max(gaps[kept - 1].to, gap.to);
    } else {
      gaps[kept++] = gap;
    }
  }
  gaps.resize(kept);
}

void add_held(double seconds, DeviceUse& use) {
  use.held_s += seconds;
  use.gpu_s += seconds * use.device.size;
}

// That it held what it was given by name is known, even for a time of which nothing else is.
void add_unwatched_time(double to, JobRecord& record) {
  if (record.was_given_all && to - record.accounted_to > kInstant) mark_gap(record.accounted_to, to, record);
  for (DeviceUse& use : record.devices) {
    const double missing = to - record.started_at - use.held_s;
    if (!use.is_allocated || record.was_given_all || missing < kInstant) continue;
    add_held(missing, use);
    const double from = std::max(use.held_to, record.started_at);
    if (to - from > kInstant) mark_gap(from, to, record);
  }
}

// For one that had a device when it fell silent, and has it when it answers again.
void add_silence(const Share& share, double to, DeviceUse& use, JobRecord& record) {
  const double from = to - share.silent_s;
  if (share.silent_s < kInstant || use.held_to < from - kInstant || record.started_at > from) return;
  if (use.held_to < to - kInstant) add_held(to - use.held_to, use);
  mark_gap(from, to, record);
  if (use.shared_s > 0 || share.time < 1 || use.totals.power_w.seconds + share.silent_s > use.held_s + kInstant) return;
  use.totals.power_w.add(share.readings.power_w, share.silent_s);
  use.totals.nvlink_bytes_per_s.add(share.readings.nvlink_bytes_per_s, share.silent_s);
}

Span& span_at(double offset, Timeline& timeline) {
  std::vector<Span>& spans = timeline.spans;
  timeline.span_s = std::max(timeline.span_s, 1.0);  // it may come from a damaged file
  for (; offset >= timeline.span_s * kMostSpans; timeline.span_s *= 2) {
    std::vector<Span> merged((spans.size() + 1) / 2);
    for (std::size_t i = 0; i < spans.size(); ++i) {
      for (const auto member :
           {&Span::utilization, &Span::sm_activity, &Span::memory_mib, &Span::cpus, &Span::disk_utilization})
        (merged[i / 2].*member).add(spans[i].*member);
    }
    spans = std::move(merged);
  }
  const auto index = static_cast<std::size_t>(std::max(offset, 0.0) / timeline.span_s);
  if (spans.size() <= index) spans.resize(index + 1);
  return spans[index];
}

// A round that is longer than the timeline's spans is shared among them, or those beside its middle would be blank.
void add_to_timeline(const Credit& credit, JobRecord& record) {
  const double length = credit.to - credit.from;
  const double finest = std::max({record.timeline.span_s, (credit.to - record.started_at) / kMostSpans, 1.0});
  const int pieces = length > finest ? static_cast<int>(std::ceil(std::min<double>(length / finest, kMostSpans))) : 1;
  const double piece = length / pieces;
  for (int i = 0; i < pieces; ++i) {
    Span& moment = span_at(credit.from + (i + 0.5) * piece - record.started_at, record.timeline);
    for (const auto& [device, share] : credit.parts) {
      moment.utilization.add(share.readings.utilization, piece);
      moment.sm_activity.add(share.readings.sm_activity, piece);
      moment.memory_mib.add(share.readings.memory_mib, piece);
    }
    if (credit.host == nullptr) continue;
    moment.cpus.add(credit.host->cpus, piece);
    moment.disk_utilization.add(credit.host->disk_utilization, piece);
  }
}

void add_share(const Share& share, double span, DeviceUse& use) {
  const double gpu_s = span * share.time * use.device.size;
  use.held_s += span;
  use.gpu_s += gpu_s;
  use.shared_s += share.time < 1 ? span : 0;
  use.observed_s += share.is_observed ? span : 0;
  use.occupied_s += share.is_occupied ? span : 0;
  use.is_estimate = use.is_estimate || share.is_estimate;
  use.idle.add(share.idle, gpu_s);
  add_each(use.totals, share.readings, span);
  use.whole_utilization.add(share.whole_utilization, span);
  use.peak_memory_mib = std::max(use.peak_memory_mib, share.readings.memory_mib);
  use.peak_utilization = std::max({use.peak_utilization, share.readings.utilization, share.readings.sm_activity});
}

}  // namespace

DeviceUse& use_of(const Device& device, JobRecord& record) {
  for (DeviceUse& use : record.devices) {
    if (use.device.uuid == device.uuid) return use;
  }
  const auto place = [](const Device& each) { return std::pair(each.index, each.instance); };
  const auto next =
      std::ranges::find_if(record.devices, [&](const DeviceUse& use) { return place(use.device) > place(device); });
  return *record.devices.insert(next, {.device = device});
}

void add_credit(const Credit& credit, JobRecord& record) {
  add_unwatched_time(credit.from, record);
  record.accounted_to = credit.to;
  const double span = credit.to - credit.from;
  add_to_timeline(credit, record);
  Total busy;
  for (const auto& [device, share] : credit.parts) {
    DeviceUse& use = use_of(*device, record);
    add_silence(share, credit.from, use, record);
    use.held_to = credit.to;
    add_share(share, span, use);
    if (!share.is_observed) mark_gap(credit.from, credit.to, record);
    busy.add(share.whole_utilization, span);
  }
  if (credit.host == nullptr) return;
  add_each(record.host, *credit.host, span);
  if (const Decimal mean = busy.mean()) add_each(record.host_while_idle, *credit.host, span * std::max(1 - *mean, 0.0));
  record.peak_rss_mib = std::max(record.peak_rss_mib, credit.host->rss_mib);
}

void move_start(double earlier, JobRecord& record) {
  const double lead = record.started_at - earlier;
  if (lead < kInstant) return;
  Timeline& timeline = record.timeline;
  const double length = static_cast<double>(timeline.spans.size()) * timeline.span_s;
  span_at(lead + length, timeline);
  const auto blank = static_cast<std::ptrdiff_t>(lead / timeline.span_s);
  std::rotate(timeline.spans.begin(), timeline.spans.end() - blank, timeline.spans.end());
  mark_gap(earlier, record.started_at, record);
  record.started_at = earlier;
}

void cut_to_end(JobRecord& record) {
  if (!record.ended_at || record.accounted_to <= *record.ended_at) return;
  for (DeviceUse& use : record.devices) {
    const double excess = std::min(use.held_to - *record.ended_at, use.held_s);
    if (excess <= 0) continue;
    const double kept = 1 - excess / use.held_s;
    use.gpu_s *= kept;
    use.idle = {use.idle.sum * kept, use.idle.seconds * kept};
    use.held_s -= excess;
    use.held_to = *record.ended_at;
    use.observed_s = std::min(use.observed_s, use.held_s);
  }
  std::erase_if(record.gaps, [&](const Gap& gap) { return gap.from >= record.ended_at; });
  if (!record.gaps.empty()) record.gaps.back().to = std::min(record.gaps.back().to, *record.ended_at);
  record.accounted_to = *record.ended_at;
}

void shift_times(double seconds, JobRecord& record) {
  for (double* time : {&record.started_at, &record.seen_at, &record.accounted_to}) *time += seconds;
  if (record.ended_at) *record.ended_at += seconds;
  for (DeviceUse& use : record.devices) use.held_to += seconds;
  for (Gap& gap : record.gaps) gap = {gap.from + seconds, gap.to + seconds};
  for (Strike& strike : record.strikes) strike.at += seconds;
}

}  // namespace gpuward
