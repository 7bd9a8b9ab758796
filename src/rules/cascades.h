#pragma once

#include <vector>

#include "rules/assessment.h"
#include "rules/node_view.h"

namespace gpuward {

struct JudgedEvent {
  const Event* event;
  Assessment assessment;
  std::size_t order = 0;  // in time

  [[nodiscard]] Severity severity() const { return assessment.handling.severity; }
  [[nodiscard]] Role role() const { return assessment.handling.role; }
  [[nodiscard]] const Signature& signature() const { return event->signature; }
};

// A root cause, and what followed from it.
struct Cascade {
  JudgedEvent root;
  std::vector<JudgedEvent> followers;
};

// The events of one boot that concern GPUs and NVSwitches, folded into their root causes, earliest first.
std::vector<Cascade> find_cascades(const BootLog& boot, const NodeView& view);

// A finding for one event, without evidence.
Finding finding_for(const JudgedEvent& event, const NodeView& view);

bool on_same_device(const Signature& a, const Signature& b);

}  // namespace gpuward
