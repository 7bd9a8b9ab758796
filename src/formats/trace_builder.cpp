#include "formats/trace_builder.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

template <class Key>
std::size_t number_of(const Key& key, std::map<Key, std::size_t>& numbers) {
  return numbers.try_emplace(key, numbers.size()).first->second;
}

template <class Key>
std::vector<std::size_t> ranks_of(const std::map<Key, std::size_t>& numbers) {
  std::vector<std::size_t> ranks(numbers.size());
  std::size_t rank = 0;
  for (const auto& [key, number] : numbers) ranks[number] = rank++;
  return ranks;
}

// Exports that overlap hold the same events twice. Returns how many were dropped.
template <class T>
std::int64_t sort_and_deduplicate(std::vector<T>& list) {
  std::sort(list.begin(), list.end());
  const std::int64_t before = std::ssize(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return before - std::ssize(list);
}

}  // namespace

Result<void> TraceBuilder::accept(TraceFormat format) {
  if (format_.value_or(format) != format)
    return fail("fault events and gpuward's history count time differently, and cannot be replayed together");
  if (edges_.size() + trace_.faults.size() >= kMostEvents || nodes_.size() >= kMostEvents)
    return fail("the trace has more than {} events", kMostEvents);
  format_ = format;
  return {};
}

void TraceBuilder::add_event(const std::string& node, const std::string& label, double time, bool is_end) {
  edges_.push_back({number_of(node, nodes_), number_of(FaultCause{to_lower(label)}, causes_), time, is_end});
  add_time(time);
}

void TraceBuilder::add_incident(const std::string& node, const FaultCause& cause, RecordedFault fault) {
  fault.node = number_of(node, nodes_);
  fault.cause = number_of(cause, causes_);
  trace_.faults.push_back(fault);
}

void TraceBuilder::add_node(const std::string& name) {
  number_of(name, nodes_);
}

void TraceBuilder::add_time(double time) {
  trace_.start = has_time_ ? std::min(trace_.start, time) : time;
  trace_.end = has_time_ ? std::max(trace_.end, time) : time;
  has_time_ = true;
}

// A start is paired with the next end of the same node and cause. If several starts share that end, each further end
// goes to one of them.
void TraceBuilder::pair_edges() {
  std::vector<RecordedFault>& faults = trace_.faults;
  std::size_t first_open = 0;
  std::vector<std::size_t> sharing;  // faults that have had no end of their own
  for (std::size_t i = 0; i < edges_.size(); ++i) {
    const Edge& here = edges_[i];
    if (i > 0 && (here.node != edges_[i - 1].node || here.cause != edges_[i - 1].cause)) {
      first_open = faults.size();
      sharing.clear();
    }
    // A start and an end at one time are a fault of no length, unless an earlier fault awaits that end.
    if (first_open < faults.size() && !here.is_end && i + 1 < edges_.size() &&
        edges_[i + 1] == Edge{here.node, here.cause, here.time, true})
      std::swap(edges_[i], edges_[i + 1]);

    if (!here.is_end) {
      faults.push_back({.start = here.time, .node = here.node, .cause = here.cause, .is_unended = true});
    } else if (first_open < faults.size()) {
      for (const std::size_t first = first_open; first_open < faults.size(); ++first_open) {
        faults[first_open].end = here.time;
        faults[first_open].is_unended = false;
        if (first_open > first) sharing.push_back(first_open);
      }
    } else if (!sharing.empty()) {
      faults[sharing.back()].end = here.time;
      sharing.pop_back();
    } else {
      ++trace_.left_out.stray_ends;
    }
  }
}

FaultTrace TraceBuilder::finish() && {
  trace_.left_out.duplicates += sort_and_deduplicate(edges_);
  pair_edges();
  const std::vector<std::size_t> node_ranks = ranks_of(nodes_);
  const std::vector<std::size_t> cause_ranks = ranks_of(causes_);
  for (RecordedFault& fault : trace_.faults) {
    fault.node = node_ranks[fault.node];
    fault.cause = cause_ranks[fault.cause];
    if (fault.is_unended) fault.end = trace_.end;
  }
  trace_.left_out.duplicates += sort_and_deduplicate(trace_.faults);
  trace_.format = format_.value_or(TraceFormat::events);
  trace_.nodes = nodes_.size();
  for (const auto& [cause, number] : causes_) trace_.causes.push_back(cause);
  return std::move(trace_);
}

}  // namespace gpuward
