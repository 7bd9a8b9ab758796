#include "usage/ledger.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "usage/credit.h"

namespace gpuward {
namespace {

constexpr double kWaitSeconds = 150;
constexpr double kShortestSliceSeconds = 0.9;
constexpr double kClockStepSeconds = 2;

bool has_held_something(const JobRecord& record) {
  return std::ranges::any_of(record.devices, [](const DeviceUse& use) { return use.held_s > 0; });
}

// Who it is and what it was given, with none of its totals.
JobRecord outline_of(const JobRecord& record) {
  JobRecord outline{.workload = record.workload,
                    .started_at = record.started_at,
                    .ended_at = record.ended_at,
                    .is_announced = record.is_announced,
                    .was_given_all = record.was_given_all,
                    .run = record.run,
                    .seen_at = record.seen_at,
                    .may_return = record.may_return};
  for (const DeviceUse& use : record.devices) {
    if (use.is_allocated) outline.devices.push_back({.device = use.device, .is_allocated = true});
  }
  return outline;
}

}  // namespace

Ledger::Ledger(Checkpoint earlier, const Text& boot_id, Text node)
    : node_(std::move(node)), meter_(earlier.meter, boot_id), roll_(std::move(earlier.records)) {
  if (earlier.meter) settled_to_ = earlier.meter->at;
  if (meter_.last()) return;
  for (auto& [ref, record] : roll_.records()) {
    record.end_is_estimate = record.end_is_estimate || !record.ended_at;
    record.ended_at = record.ended_at.value_or(std::max(record.seen_at, record.accounted_to));
    record.may_return = false;
  }
}

// As if the clock had always read as it does now.
void Ledger::shift(double seconds) {
  meter_.shift(seconds);
  settled_to_ += seconds;
  for (auto& [ref, record] : roll_.records()) shift_times(seconds, record);
  for (Slice& slice : slices_) {
    slice.from += seconds;
    slice.to += seconds;
  }
  for (Blow& blow : blows_) {
    blow.strike.at += seconds;
    blow.since += seconds;
  }
  last_read_.clear();
  host_.clear();
  recent_owners_.clear();
}

bool Ledger::add_round(std::span<const Gpu* const> gpus, const Text& driver, Clock now, double interval_s) {
  if (gpus.empty() || (last_round_ && now.steady - last_round_->steady < kShortestSliceSeconds)) return false;
  const Clock last = std::exchange(last_round_, now).value_or(now);
  if (const double step = (now.date - last.date) - (now.steady - last.steady); std::abs(step) > kClockStepSeconds)
    shift(step);
  if (meter_.last() && meter_.last()->at > now.date) shift(now.date - meter_.last()->at);
  driver_ = driver;
  longest_slice_s_ = 3 * interval_s + 2;

  Slice& slice = slices_.emplace_back(meter_.read(gpus, now.date, longest_slice_s_));
  std::map<std::int64_t, std::shared_ptr<const Occupant>> present;
  bool has_newcomers = false;
  for (DeviceLoad& load : slice.loads) {
    last_read_[load.device->gpu] = slice.to;
    for (ProcessLoad& process : load.processes) {
      const auto known = occupants_.find(process.pid);
      has_newcomers = has_newcomers || known == occupants_.end();
      present[process.pid] = process.who = known == occupants_.end() ? nullptr : known->second;
    }
  }
  const bool has_changed = has_newcomers || present.size() != occupants_.size();
  occupants_ = std::move(present);

  roll_.end_silent(now.date);
  while (slices_.front().to < now.date - kWaitSeconds) settle_first();
  for (JobRecord& record : roll_.close(settled_to_)) {
    if (!has_held_something(record)) continue;
    finish(closed_.emplace_back(std::move(record)));
  }
  return has_changed;
}

void Ledger::finish(JobRecord& record) const {
  if (!record.node) record.node = node_;
  if (!record.driver) record.driver = driver_;
}

void Ledger::settle_first() {
  constexpr double kRecentSeconds = 10;
  const Slice& slice = slices_.front();
  for (const auto& [pid, owners] : settle(slice, host_, roll_)) {
    if (owners.workload != nullptr) recent_owners_[pid] = {owners.workload->workload.ref, slice.to};
  }
  std::erase_if(blows_, [&](const Blow& blow) { return blow.strike.at < std::min(slice.from, settled_to_) - 5; });
  settled_to_ = slice.to;
  slices_.pop_front();
  deal_blows(settled_to_);
  std::erase_if(recent_owners_, [&](const auto& entry) { return entry.second.second < settled_to_ - kRecentSeconds; });
  for (auto& [ref, spans] : host_) {
    while (!spans.empty() && spans.front().to < settled_to_) spans.pop_front();
  }
  std::erase_if(host_, [](const auto& entry) { return entry.second.empty(); });
}

void Ledger::deal_blows(double until) {
  for (const Blow& blow : blows_) {
    if (blow.strike.at > until) continue;
    const auto owner = recent_owners_.find(blow.pid.value_or(0));
    deal(blow, owner == recent_owners_.end() ? std::nullopt : std::optional(owner->second.first), roll_);
  }
  std::erase_if(blows_, [&](const Blow& blow) { return blow.strike.at <= until; });
}

void Ledger::identify(const Occupant& process) {
  const auto current = occupants_.find(process.pid);
  if (current != occupants_.end() && current->second) {
    const Occupant& known = *current->second;
    if (process.run.empty() || (known.run == process.run && (known.owner || !process.owner))) return;
  }
  const auto who = std::make_shared<const Occupant>(process);
  if (current != occupants_.end()) current->second = who;
  for (Slice& slice : slices_) {
    for (DeviceLoad& load : slice.loads) {
      for (ProcessLoad& seen : load.processes) {
        // One with the same number that was there before this one started is another process.
        const bool is_same =
            !seen.who || seen.who->run == process.run || (!process.run.empty() && slice.to > process.started_at);
        if (seen.pid == process.pid && is_same) seen.who = who;
      }
    }
  }
}

// One that was over before what is still to be credited has a stored record already, or has been missed.
void Ledger::see(const Sighting& sighting, double now) {
  const bool is_past = sighting.ended_at && sighting.ended_at <= settled_to_;
  roll_.see(is_past ? Sighting{sighting.workload, sighting.run, sighting.started_at, sighting.ended_at} : sighting,
            now);
}

void Ledger::add_host(HostSpan span) {
  const std::string name = span.ref.id.substr(0, span.ref.id.find('.'));
  for (const auto& [ref, record] : roll_.records()) {
    if (record.workload.unique_id != name || record.workload.is_step) continue;
    span.ref.id.replace(0, name.size(), ref.id);
    break;
  }
  constexpr std::size_t kMostSpans = 1024;  // they pile up only while no GPU can be read
  std::deque<HostSpan>& spans = host_[span.ref];
  if (spans.size() == kMostSpans) spans.pop_front();
  spans.push_back(std::move(span));
}

void Ledger::add_blow(Blow blow) {
  constexpr std::size_t kMostWaiting = 1024;
  constexpr double kSameSeconds = 1;
  constexpr double kLongestSilence = 60;  // a GPU that hangs is found out only after a while
  const Strike& strike = blow.strike;
  if (const auto read = last_read_.find(strike.gpu.value_or("")); read != last_read_.end()) {
    blow.since = std::clamp(read->second, strike.at - kLongestSilence, strike.at);
    blow.was_silent = strike.at - blow.since > longest_slice_s_;
  }
  const auto is_same = [&](const Blow& other) {
    return other.strike.finding == strike.finding && other.strike.gpu == strike.gpu &&
           other.strike.code == strike.code && other.pid == blow.pid && strike.at - other.strike.at < kSameSeconds;
  };
  const bool has_room = blows_.size() < kMostWaiting * (strike.blame == Strike::Blame::hardware ? 2 : 1);
  if (has_room && std::ranges::none_of(blows_, is_same)) blows_.push_back(std::move(blow));
}

std::vector<const JobRecord*> Ledger::announced(WorkloadKind kind) const {
  std::vector<const JobRecord*> found;
  for (const auto& [ref, record] : roll_.records()) {
    if (ref.kind == kind && record.is_announced) found.push_back(&record);
  }
  return found;
}

std::vector<const JobRecord*> Ledger::awaiting_their_end(WorkloadKind kind) const {
  std::vector<const JobRecord*> open = announced(kind);
  std::erase_if(open, [](const JobRecord* record) { return record->ended_at && !record->may_return; });
  return open;
}

bool Ledger::is_at_rest() const {
  return occupants_.empty() && std::ranges::none_of(roll_.records(), [](const auto& entry) {
           return !entry.second.ended_at && !entry.second.devices.empty();
         });
}

bool Ledger::is_empty() const {
  const auto is_unoccupied = [](const Slice& slice) {
    return std::ranges::all_of(slice.loads, [](const DeviceLoad& load) { return load.processes.empty(); });
  };
  return std::ranges::all_of(roll_.records(), [](const auto& entry) { return entry.second.devices.empty(); }) &&
         std::ranges::all_of(slices_, is_unoccupied);
}

bool Ledger::is_blind(double now) const {
  return last_round_ && now - last_round_->date > longest_slice_s_;
}

std::vector<Holding> Ledger::holdings(double now) const {
  if (slices_.empty() || is_at_rest()) return {};
  std::vector<JobRecord> outlines;
  for (const auto& [ref, record] : roll_.records()) outlines.push_back(outline_of(record));
  Roll roll(std::move(outlines));
  Slice latest = is_blind(now) ? Slice{.to = now} : slices_.back();
  latest.from = latest.to - 1e-3;
  settle(latest, {}, roll);

  std::vector<Holding> holdings;
  for (const auto& [ref, record] : roll.records()) {
    if (record.ended_at || record.workload.is_step) continue;
    const auto spans = host_.find(ref);
    for (const DeviceUse& use : record.devices) {
      if (use.held_to < latest.to && !use.is_allocated) continue;
      Holding& holding = holdings.emplace_back(Holding{record.workload, use.device, use.held_to >= latest.to});
      if (spans != host_.end()) holding.host = spans->second.back().readings;
      for (std::size_t i = 0; i < GpuMeasures<Total>::members().size(); ++i)
        holding.gpu.*GpuMeasures<Decimal>::members()[i] = (use.totals.*GpuMeasures<Total>::members()[i]).mean();
    }
  }
  return holdings;
}

Checkpoint Ledger::settled(double now) const {
  Ledger copy = *this;
  Checkpoint checkpoint{meter_.last()};
  // While no GPU can be read, time passes all the same.
  if (is_blind(now) && checkpoint.meter)
    copy.slices_.push_back({.from = std::exchange(checkpoint.meter->at, now), .to = now, .is_gap = true});
  copy.roll_.end_silent(now);
  while (!copy.slices_.empty()) copy.settle_first();
  copy.deal_blows(std::numeric_limits<double>::infinity());

  for (auto& [ref, record] : copy.roll_.records()) {
    if (!has_held_something(record)) continue;
    // It is shown as ended only once its last moments are in.
    if (record.ended_at > copy.settled_to_) record.ended_at.reset();
    finish(checkpoint.records.emplace_back(std::move(record)));
  }
  return checkpoint;
}

}  // namespace gpuward
