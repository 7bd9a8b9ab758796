#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/fault_trace.h"

namespace gpuward {

// Gathers events and incidents from any number of files. Their order does not change the trace.
class TraceBuilder {
 public:
  static constexpr std::size_t kMostEvents = 2'000'000;

  // Fails if earlier input had the other format, or if there is too much of it.
  Result<void> accept(TraceFormat format);

  void add_event(const std::string& node, const std::string& label, double time, bool is_end);
  void add_incident(const std::string& node, const FaultCause& cause, RecordedFault fault);
  void add_node(const std::string& name);
  void add_time(double time);  // which the trace is known to cover
  void add_warning() { ++trace_.left_out.warnings; }

  FaultTrace finish() &&;

 private:
  struct Edge {
    std::size_t node = 0;
    std::size_t cause = 0;
    double time = 0;
    bool is_end = false;

    auto operator<=>(const Edge&) const = default;
  };

  void pair_edges();

  std::optional<TraceFormat> format_;
  std::map<std::string, std::size_t> nodes_;  // numbered as they came
  std::map<FaultCause, std::size_t> causes_;
  std::vector<Edge> edges_;
  bool has_time_ = false;
  FaultTrace trace_;
};

}  // namespace gpuward
