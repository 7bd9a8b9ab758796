#include "usage/settlement.h"

#include <algorithm>
#include <set>

#include "usage/credit.h"

namespace gpuward {
namespace {

Holder& holder_for(JobRecord* record, std::vector<Holder>& holders) {
  const auto found = std::ranges::find(holders, record, &Holder::record);
  return found != holders.end() ? *found : holders.emplace_back(Holder{record});
}

const HostMeasures<Decimal>* host_readings(const HostSpans& host, const Workload& workload, double time) {
  auto spans = host.find(workload.ref);
  if (spans == host.end()) return nullptr;
  const auto span = std::ranges::lower_bound(spans->second, time, {}, &HostSpan::to);
  return span != spans->second.end() && span->from <= time ? &span->readings : nullptr;
}

class Settlement {
 public:
  Settlement(const Slice& slice, Roll& roll) : slice_(slice), roll_(roll) {
    for (const DeviceLoad& load : slice.loads) find_owners(load);
    for (auto& [ref, record] : roll.records()) {
      note_allocation(record);
      if (slice.is_gap) note_departure(record);
    }
    for (const DeviceLoad& load : slice.loads) loads_.push_back(&load);
    for (const auto& [uuid, load] : unread_) loads_.push_back(&load);
    for (const DeviceLoad& load : slice.loads) find_owners_of_strangers(load);
    for (const auto& [pid, owners] : owners_) {
      if (owners.workload != nullptr) note_changes_of_hands(*owners.workload);
    }
  }

  void credit(const HostSpans& host) {
    double from = slice_.from;
    changes_.insert(slice_.to);
    for (const double to : changes_) {
      if (to > from) credit_span(from, to, host);
      from = to;
    }
  }

  OwnersByPid take_owners() { return std::move(owners_); }

 private:
  static bool is_stranger(const ProcessLoad& process) { return !process.who || process.who->run.empty(); }

  void find_owners(const DeviceLoad& load) {
    for (const ProcessLoad& process : load.processes) {
      if (!is_stranger(process) && !process.who->is_system && !owners_.contains(process.pid))
        owners_[process.pid] = roll_.owners_of(*process.who, slice_);
    }
  }

  // A process that ended before it could be looked up is most likely that of whoever has the device.
  void find_owners_of_strangers(const DeviceLoad& load) {
    const auto given = allocations_.find(load.device->uuid);
    for (const ProcessLoad& process : load.processes) {
      if (!is_stranger(process) || owners_.contains(process.pid)) continue;
      if (given != allocations_.end()) {
        if (given->second.size() == 1) owners_[process.pid] = {given->second.front()};
      } else if (process.who) {
        owners_[process.pid] = roll_.owners_of(*process.who, slice_);
      }
    }
  }

  void note_allocation(JobRecord& record) {
    if (record.started_at >= slice_.to || Roll::holds_until(record) <= slice_.from) return;
    for (const DeviceUse& use : record.devices) {
      if (!use.is_allocated) continue;
      const std::string& uuid = use.device.uuid;
      allocations_[uuid].push_back(&record);
      note_changes_of_hands(record);
      if (std::ranges::none_of(slice_.loads, [&](const DeviceLoad& load) { return load.device->uuid == uuid; }))
        unread_[uuid].device = std::make_shared<const Device>(use.device);
    }
  }

  void note_departure(const JobRecord& record) {
    if (record.is_announced || record.ended_at || record.seen_at >= slice_.to) return;
    for (const DeviceUse& use : record.devices) left_in_gap_.insert(use.device.uuid);
  }

  void note_changes_of_hands(const JobRecord& record) {
    for (const double time : {record.started_at, Roll::holds_until(record)}) {
      if (record.is_announced && slice_.from < time && time < slice_.to) changes_.insert(time);
    }
  }

  static bool holds_at(const JobRecord* record, double time) {
    if (record == nullptr || time < std::max(record->started_at, record->accounted_to)) return false;
    return !record->is_announced || time < Roll::holds_until(*record);
  }

  [[nodiscard]] Roll::Owners owners_of(const ProcessLoad& process) const {
    const auto found = owners_.find(process.pid);
    return found == owners_.end() ? Roll::Owners{} : found->second;
  }

  [[nodiscard]] std::vector<Holder> holders_of(const DeviceLoad& load, double time) const {
    std::vector<Holder> holders;
    for (const ProcessLoad& process : load.processes) {
      if (JobRecord* owner = owners_of(process).workload; holds_at(owner, time))
        holder_for(owner, holders).processes.push_back(&process);
    }
    const auto given = allocations_.find(load.device->uuid);
    if (given == allocations_.end()) return holders;
    for (const bool given_all : {false, true}) {
      if (given_all && !holders.empty()) break;
      for (JobRecord* record : given->second) {
        if (record->was_given_all == given_all && holds_at(record, time)) holder_for(record, holders);
      }
    }
    return holders;
  }

  [[nodiscard]] std::vector<Holder> steps_of(const Holder& job, double time) const {
    std::vector<Holder> steps;
    for (const ProcessLoad* process : job.processes) {
      if (JobRecord* step = owners_of(*process).step; holds_at(step, time))
        holder_for(step, steps).processes.push_back(process);
    }
    return steps;
  }

  // What a counter gained over a gap is theirs alone who held the device from one end of it to the other.
  [[nodiscard]] bool changed_hands(const DeviceLoad& load) const {
    const auto is_partial = [&](const JobRecord* record) {
      return record != nullptr &&
             (record->started_at > slice_.from || (record->is_announced && Roll::holds_until(*record) < slice_.to));
    };
    const auto given = allocations_.find(load.device->uuid);
    return left_in_gap_.contains(load.device->uuid) ||
           (given != allocations_.end() && std::ranges::any_of(given->second, is_partial)) ||
           std::ranges::any_of(load.processes, [&](const auto& each) { return is_partial(owners_of(each).workload); });
  }

  [[nodiscard]] Share share_of_all(const DeviceLoad& load, const std::vector<Holder>& holders) const {
    if (slice_.is_gap) return changed_hands(load) ? Share{} : whole_of(load);
    const auto is_work = [](const ProcessLoad& process) { return !is_stranger(process) && !process.who->is_system; };
    const bool is_anothers =
        std::ranges::any_of(load.processes, is_work) &&
        std::ranges::all_of(holders, [](const Holder& holder) { return holder.processes.empty(); });
    return is_anothers ? without_work(whole_of(load)) : whole_of(load);
  }

  void credit_span(double from, double to, const HostSpans& host) const {
    const double middle = (from + to) / 2;
    std::map<JobRecord*, std::vector<Credit::Part>> parts;
    for (const DeviceLoad* load : loads_) {
      const std::vector<Holder> holders = holders_of(*load, middle);
      if (holders.empty()) continue;
      const std::vector<Share> shares = divide(share_of_all(*load, holders), holders);
      for (std::size_t i = 0; i < holders.size(); ++i) {
        parts[holders[i].record].push_back({load->device.get(), shares[i]});
        const std::vector<Holder> steps = steps_of(holders[i], middle);
        const std::vector<Share> step_shares = divide(shares[i], steps);
        for (std::size_t j = 0; j < steps.size(); ++j)
          parts[steps[j].record].push_back({load->device.get(), step_shares[j]});
      }
    }
    // One whose GPUs are all with others was watched all the same.
    for (const auto& [uuid, records] : allocations_) {
      for (JobRecord* record : records) {
        if (holds_at(record, middle)) parts.try_emplace(record);
      }
    }
    for (auto& [record, its] : parts)
      add_credit({from, to, std::move(its), host_readings(host, record->workload, middle)}, *record);
  }

  const Slice& slice_;
  Roll& roll_;
  OwnersByPid owners_;
  std::map<std::string, std::vector<JobRecord*>> allocations_;  // by UUID
  std::map<std::string, DeviceLoad> unread_;
  std::vector<const DeviceLoad*> loads_;
  std::set<std::string> left_in_gap_;
  std::set<double> changes_;
};

}  // namespace

OwnersByPid settle(const Slice& slice, const HostSpans& host, Roll& roll) {
  Settlement settlement(slice, roll);
  settlement.credit(host);
  roll.end_missing(slice);
  return settlement.take_owners();
}

}  // namespace gpuward
