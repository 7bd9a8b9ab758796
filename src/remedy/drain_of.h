#pragma once

#include "model/drain.h"
#include "remedy/scheduler.h"

namespace gpuward {

// Nothing for a node in service.
inline std::optional<Drain> drain_of(const NodeState& node) {
  if (!node.is_out) return std::nullopt;
  if (!node.mark) return Drain{Drain::By::another, node.reason};
  return Drain{node.mark->is_automatic() ? Drain::By::gpuward : Drain::By::person, node.mark->text};
}

}  // namespace gpuward
