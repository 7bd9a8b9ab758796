#pragma once

#include "model/gpu_fields.h"
#include "model/life_cycle.h"

// The names under which the life cycle is stored. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<Fault> /*unused*/, auto&& visit) {
  visit("id", &Fault::id);
  visit("code", &Fault::code);
  visit("device", &Fault::device);
  visit("key", &Fault::key);
  visit("gpus", &Fault::gpus);
  visit("action", &Fault::action);
  visit("logged_at", &Fault::logged_at);
  visit("test_level", &Fault::test_level);
  visit("clears_by_test", &Fault::clears_by_test);
  visit("is_over", &Fault::is_over);
}

void for_each_field(Of<LifeCycle> /*unused*/, auto&& visit) {
  visit("phase", &LifeCycle::phase);
  visit("since", &LifeCycle::since);
  visit("note", &LifeCycle::note);
  visit("obstacle", &LifeCycle::obstacle);
  visit("boot_id", &LifeCycle::boot_id);
  visit("faults", &LifeCycle::faults);
  visit("fault_seen_at", &LifeCycle::fault_seen_at);
  visit("requested_level", &LifeCycle::requested_level);
  visit("tried", &LifeCycle::tried);
  visit("remedied_at", &LifeCycle::remedied_at);
  visit("remedy_boot_id", &LifeCycle::remedy_boot_id);
  visit("daemon_started_at", &LifeCycle::daemon_started_at);
  visit("daemon_boot_id", &LifeCycle::daemon_boot_id);
  visit("attempts", &LifeCycle::attempts);
  visit("has_passed", &LifeCycle::has_passed);
  visit("stopped_services", &LifeCycle::stopped_services);
  visit("drained_at", &LifeCycle::drained_at);
  visit("waived", &LifeCycle::waived);
}

void for_each_field(Of<Step> /*unused*/, auto&& visit) {
  visit("at", &Step::at);
  visit("phase", &Step::phase);
  visit("cause", &Step::cause);
  visit("needs_a_person", &Step::needs_a_person);
}

}  // namespace gpuward
