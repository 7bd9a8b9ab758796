#pragma once

#include <string>

#include "model/memory.h"
#include "model/thresholds.h"
#include "rules/node_view.h"

namespace gpuward {

// One round of watching: the node as it is now, and when that is.
struct Look {
  const NodeView& view;
  const Thresholds& thresholds;
  const std::vector<Incident>& open;
  double watched_s;  // see model/memory.h
  double elapsed_s;  // since the last round
  std::int64_t date;

  // The open incident of this kind on this GPU, if any. Rules ask it to keep their hysteresis across a restart.
  [[nodiscard]] const Incident* incident(std::string_view id, const Gpu& gpu) const;
};

// Whether two findings are the same incident: one kind, on one device or subject.
bool is_same_incident(const Finding& a, const Finding& b);

// A kept finding, placed in this round's list and at the severity that the rules gave it.
Finding attached(Finding finding, const NodeView& view);

bool is_under_load(const Gpu& gpu);

}  // namespace gpuward
