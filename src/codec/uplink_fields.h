#pragma once

#include "codec/job_fields.h"
#include "codec/life_cycle_fields.h"
#include "codec/peer_fields.h"
#include "codec/snapshot_fields.h"
#include "codec/test_fields.h"
#include "model/uplink.h"

// The names under which agents and hubs send things. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<Drain> /*unused*/, auto&& visit) {
  visit("by", &Drain::by);
  visit("reason", &Drain::reason);
}

}  // namespace gpuward

namespace gpuward::fleet {

void for_each_field(Of<Joining> /*unused*/, auto&& visit) {
  visit("node", &Joining::node);
  visit("credential", &Joining::credential);
}

void for_each_field(Of<GpuProfile> /*unused*/, auto&& visit) {
  visit("index", &GpuProfile::index);
  visit("uuid", &GpuProfile::uuid);
  visit("pci", &GpuProfile::pci);
  visit("name", &GpuProfile::name);
  visit("serial", &GpuProfile::serial);
  visit("vbios", &GpuProfile::vbios);
  visit("memory_mib", &GpuProfile::memory_mib);
  visit("nvlinks_up", &GpuProfile::nvlinks_up);
  visit("is_divided", &GpuProfile::is_divided);
  visit("verdict", &GpuProfile::verdict);
}

void for_each_field(Of<LabGroup> /*unused*/, auto&& visit) {
  visit("name", &LabGroup::name);
  visit("pi", &LabGroup::pi);
  visit("members", &LabGroup::members);
  visit("gpus", &LabGroup::gpus);
  visit("shared_gpus", &LabGroup::shared_gpus);
}

void for_each_field(Of<NodeProfile> /*unused*/, auto&& visit) {
  visit("version", &NodeProfile::version);
  visit("cluster", &NodeProfile::cluster);
  visit("driver", &NodeProfile::driver);
  visit("verdict", &NodeProfile::verdict);
  visit("gpus", &NodeProfile::gpus);
  visit("incidents", &NodeProfile::incidents);
  visit("unchecked", &NodeProfile::unchecked);
  visit("life_cycle", &NodeProfile::life_cycle);
  visit("drain", &NodeProfile::drain);
  visit("is_paused", &NodeProfile::is_paused);
  visit("allows", &NodeProfile::allows);
  visit("metrics_address", &NodeProfile::metrics_address);
  visit("metrics_use_tls", &NodeProfile::metrics_use_tls);
  visit("lab", &NodeProfile::lab);
  visit("interval_s", &NodeProfile::interval_s);
  visit("dropped_records", &NodeProfile::dropped_records);
}

void for_each_field(Of<GpuPulse> /*unused*/, auto&& visit) {
  visit("readings", &GpuPulse::readings);
  visit("job", &GpuPulse::job);
  visit("user", &GpuPulse::user);
  visit("is_process", &GpuPulse::is_process);
}

void for_each_field(Of<Pulse> /*unused*/, auto&& visit) {
  visit("profile_digest", &Pulse::profile_digest);
  visit("gpus", &Pulse::gpus);
}

void for_each_field(Of<OrderResult> /*unused*/, auto&& visit) {
  visit("id", &OrderResult::id);
  visit("end", &OrderResult::end);
  visit("detail", &OrderResult::detail);
}

void for_each_field(Of<Record> /*unused*/, auto&& visit) {
  visit("incident", &Record::incident);
  visit("step", &Record::step);
  visit("test", &Record::test);
  visit("job", &Record::job);
  visit("order", &Record::order);
}

void for_each_field(Of<Report> /*unused*/, auto&& visit) {
  visit("node", &Report::node);
  visit("serial", &Report::serial);
  visit("pulse", &Report::pulse);
  visit("profile", &Report::profile);
  visit("records", &Report::records);
}

void for_each_field(Of<Order> /*unused*/, auto&& visit) {
  visit("id", &Order::id);
  visit("node", &Order::node);
  visit("kind", &Order::kind);
  visit("level", &Order::level);
  visit("reason", &Order::reason);
  visit("by", &Order::by);
  visit("given_at", &Order::given_at);
  visit("end", &Order::end);
  visit("detail", &Order::detail);
  visit("ended_at", &Order::ended_at);
}

void for_each_field(Of<Receipt> /*unused*/, auto&& visit) {
  visit("serial", &Receipt::serial);
  visit("wants_profile", &Receipt::wants_profile);
  visit("orders", &Receipt::orders);
}

void for_each_field(Of<Refusal> /*unused*/, auto&& visit) {
  visit("error", &Refusal::error);
}

}  // namespace gpuward::fleet
