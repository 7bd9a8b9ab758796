#pragma once

#include "model/finding.h"
#include "model/finding_kinds.h"

namespace gpuward {

// The part that an event can play in a cascade.
enum class Role {
  local,        // concerns its own device
  application,  // the same, and never the cause of a drain
  device_down,  // takes the device's links down with it
  link,         // a failed link: causes errors at its other end, and may itself be such an error
  bus,          // a PCIe error, which an Xid for the same device explains better
  follower,     // detail or aftermath of another event on its device
  cleanup,      // aftermath of an event on any device
  recovery,     // Xid 154
};

// What gpuward makes of a kind of event, before it looks at the events around it.
struct Handling {
  FindingId id;
  Severity severity = Severity::info;
  Action action = Action::none;
  Role role = Role::local;
};

}  // namespace gpuward
