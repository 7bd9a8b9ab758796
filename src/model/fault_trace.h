#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/finding.h"

// A fleet's past faults. Times are in seconds, from whatever origin the input has.

namespace gpuward {

enum class TraceFormat { events, history };
constexpr auto names_of(TraceFormat /*unused*/) {
  return std::to_array<std::string_view>({"fault-events", "gpuward-history"});
}

struct FaultCause {
  std::string label;             // "hardware failure / gpu / gpu lost", or "gpu-off-bus xid:79"
  std::optional<Action> action;  // only gpuward's own history says

  auto operator<=>(const FaultCause&) const = default;
};

struct RecordedFault {
  double start = 0;
  std::size_t node = 0;   // by the order of their names
  std::size_t cause = 0;  // a position in FaultTrace::causes
  double end = 0;
  bool is_unended = false;  // `end` is then the end of the trace
  bool ended_by_reboot = false;

  auto operator<=>(const RecordedFault&) const = default;
};

// What was read, and is not replayed.
struct TraceLeftovers {
  std::int64_t stray_ends = 0;
  std::int64_t duplicates = 0;
  std::int64_t warnings = 0;
  std::vector<Unchecked> files;  // found in a folder or an archive, and no trace

  bool operator==(const TraceLeftovers&) const = default;
};

struct FaultTrace {
  TraceFormat format = TraceFormat::events;
  std::size_t nodes = 0;
  double start = 0;
  double end = 0;
  std::vector<FaultCause> causes;     // sorted
  std::vector<RecordedFault> faults;  // sorted
  TraceLeftovers left_out;

  bool operator==(const FaultTrace&) const = default;
};

}  // namespace gpuward
