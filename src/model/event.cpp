#include "model/event.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/time.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostRunsPerSignature = 16;
constexpr std::size_t kMostProcesses = 8;
constexpr std::size_t kMostSites = 2;
constexpr std::size_t kLongestName = 32;

bool within_burst(const Event& event, const Moment& first, const Moment& last) {
  return seconds_between(event.last, first).value_or(0) <= kBurstGapSeconds &&
         seconds_between(last, event.first).value_or(0) <= kBurstGapSeconds;
}

void add_process(Event& event, std::int64_t pid, std::string_view program, const Moment& at) {
  if (event.processes.size() >= kMostProcesses) return;
  if (std::ranges::find(event.processes, pid, &Event::Process::pid) != event.processes.end()) return;
  event.processes.push_back({pid, std::string(program.substr(0, kLongestName)), at});
}

void add_site(Event& event, std::string_view site) {
  if (event.sites.size() < kMostSites) add_once(event.sites, site.substr(0, kLongestName));
}

}  // namespace

Decimal seconds_between(const Moment& from, const Moment& to) {
  if (from.uptime && to.uptime) return *to.uptime - *from.uptime;
  if (from.wall && to.wall) return *to.wall - *from.wall;
  return std::nullopt;
}

bool comes_before(const Moment& a, const Moment& b) {
  const double gap = seconds_between(a, b).value_or(0);
  return gap != 0 ? gap > 0 : a.line < b.line;
}

Text Signature::code_name() const {
  if (kind == EventKind::xid) return fmt::format("xid:{}", code);
  if (kind == EventKind::sxid) return fmt::format("sxid:{}", code);
  return std::nullopt;
}

// The event that lines over this period belong to: an existing run, or a new one with a count of zero.
Event* EventLog::event_for(const Signature& signature, const Moment& first, const Moment& last) {
  const auto known = runs_.find(signature);
  if (known != runs_.end()) {
    const std::vector<std::size_t>& runs = known->second;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      if (within_burst(events_[*run], first, last)) return &events_[*run];
    }
    // Past the limit the newest run grows, which keeps its last moment true.
    if (runs.size() >= kMostRunsPerSignature || events_.size() >= kMostEvents / 2) return &events_[runs.back()];
  } else if (signature.registers && events_.size() >= kMostEvents / 2) {
    // Ever-changing register values must not crowd out other faults; such lines are judged by their grade.
    Signature plain = signature;
    plain.registers.reset();
    return event_for(plain, first, last);
  }
  if (events_.size() >= kMostEvents) return nullptr;
  runs_[signature].push_back(events_.size());
  return &events_.emplace_back(Event{.signature = signature, .first = first, .last = last});
}

bool EventLog::add(const Occurrence& line) {
  Event* event = event_for(line.signature, line.at, line.at);
  if (event == nullptr) return false;
  if (event->count == 0) event->evidence = quote_line(line.file, line.at.line, line.text);
  event->count += line.count;
  if (comes_before(line.at, event->first)) event->first = line.at;
  if (comes_before(event->last, line.at)) event->last = line.at;
  if (line.pid) add_process(*event, *line.pid, line.program, line.at);
  if (!line.site.empty()) add_site(*event, line.site);
  return true;
}

void EventLog::merge(const EventLog& other) {
  for (const Event& theirs : other.events_) {
    Event* event = event_for(theirs.signature, theirs.first, theirs.last);
    if (event == nullptr) continue;
    const bool apart = seconds_between(event->last, theirs.first) > 1 || seconds_between(theirs.last, event->first) > 1;
    if (event->count == 0 || seconds_between(theirs.first, event->first) > 0) {
      event->first = theirs.first;
      event->evidence = theirs.evidence;
    }
    if (seconds_between(event->last, theirs.last) > 0) event->last = theirs.last;
    event->count = apart ? event->count + theirs.count : std::max(event->count, theirs.count);
    for (const auto& process : theirs.processes) add_process(*event, process.pid, process.program, process.first_seen);
    for (const std::string& site : theirs.sites) add_site(*event, site);
  }
}

void EventLog::erase_if(const std::function<bool(const Event&)>& is_unwanted) {
  if (std::erase_if(events_, is_unwanted) == 0) return;
  runs_.clear();
  for (std::size_t i = 0; i < events_.size(); ++i) runs_[events_[i].signature].push_back(i);
}

void EventLog::shift_years(int years) {
  const auto shift = [years](Moment& moment) {
    if (moment.wall) moment.wall = add_years(*moment.wall, years);
  };
  for (Event& event : events_) {
    shift(event.first);
    shift(event.last);
    for (Event::Process& process : event.processes) shift(process.first_seen);
  }
}

}  // namespace gpuward
