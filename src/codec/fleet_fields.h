#pragma once

#include "codec/uplink_fields.h"
#include "model/fleet.h"

// The names under which a hub's records are stored and shown. See model/gpu_fields.h.

namespace gpuward::fleet {

void for_each_field(Of<Telling> /*unused*/, auto&& visit) {
  visit("target", &Telling::target);
  visit("severity", &Telling::severity);
}

void for_each_field(Of<FleetIncident> /*unused*/, auto&& visit) {
  visit("id", &FleetIncident::id);
  visit("node", &FleetIncident::node);
  visit("nodes", &FleetIncident::nodes);
  visit("is_found_by_hub", &FleetIncident::is_found_by_hub);
  visit("finding", &FleetIncident::finding);
  visit("opened_at", &FleetIncident::opened_at);
  visit("cleared_at", &FleetIncident::cleared_at);
  visit("cleared_by", &FleetIncident::cleared_by);
  visit("part_of", &FleetIncident::part_of);
  visit("silenced_until", &FleetIncident::silenced_until);
}

void for_each_field(Of<Silence> /*unused*/, auto&& visit) {
  visit("id", &Silence::id);
  visit("node", &Silence::node);
  visit("incident", &Silence::incident);
  visit("until", &Silence::until);
  visit("reason", &Silence::reason);
  visit("by", &Silence::by);
  visit("made_at", &Silence::made_at);
}

void for_each_field(Of<AuditEntry> /*unused*/, auto&& visit) {
  visit("id", &AuditEntry::id);
  visit("at", &AuditEntry::at);
  visit("who", &AuditEntry::who);
  visit("from", &AuditEntry::from);
  visit("what", &AuditEntry::what);
  visit("subject", &AuditEntry::subject);
  visit("detail", &AuditEntry::detail);
}

void for_each_field(Of<Stay> /*unused*/, auto&& visit) {
  visit("node", &Stay::node);
  visit("gpu", &Stay::gpu);
  visit("arrived_at", &Stay::arrived_at);
  visit("left_at", &Stay::left_at);
}

void for_each_field(Of<NodeStep> /*unused*/, auto&& visit) {
  visit("node", &NodeStep::node);
  visit("step", &NodeStep::step);
}

void for_each_field(Of<NodeTest> /*unused*/, auto&& visit) {
  visit("node", &NodeTest::node);
  visit("run", &NodeTest::run);
}

void for_each_field(Of<SharedPulse> /*unused*/, auto&& visit) {
  visit("node", &SharedPulse::node);
  visit("serial", &SharedPulse::serial);
  visit("at", &SharedPulse::at);
  visit("pulse", &SharedPulse::pulse);
}

}  // namespace gpuward::fleet
