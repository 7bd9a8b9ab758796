#pragma once

#include "codec/job_fields.h"
#include "usage/host_meter.h"

// For the pipe from the children that look for workloads.

namespace gpuward {

void for_each_field(Of<Occupant> /*unused*/, auto&& visit) {
  visit("pid", &Occupant::pid);
  visit("run", &Occupant::run);
  visit("started_at", &Occupant::started_at);
  visit("name", &Occupant::name);
  visit("uid", &Occupant::uid);
  visit("user", &Occupant::user);
  visit("cpus", &Occupant::cpus);
  visit("owner", &Occupant::owner);
  visit("step", &Occupant::step);
  visit("is_system", &Occupant::is_system);
}

void for_each_field(Of<Sighting> /*unused*/, auto&& visit) {
  visit("workload", &Sighting::workload);
  visit("run", &Sighting::run);
  visit("started_at", &Sighting::started_at);
  visit("ended_at", &Sighting::ended_at);
  visit("devices", &Sighting::devices);
  visit("was_given_all", &Sighting::was_given_all);
}

void for_each_field(Of<Ending> /*unused*/, auto&& visit) {
  visit("ref", &Ending::ref);
  visit("at", &Ending::at);
  visit("outcome", &Ending::outcome);
}

void for_each_field(Of<Scope::Root> /*unused*/, auto&& visit) {
  visit("pid", &Scope::Root::pid);
  visit("run", &Scope::Root::run);
}

void for_each_field(Of<Scope> /*unused*/, auto&& visit) {
  visit("ref", &Scope::ref);
  visit("cgroups", &Scope::cgroups);
  visit("roots", &Scope::roots);
}

void for_each_field(Of<HostCounters> /*unused*/, auto&& visit) {
  visit("cpu_s", &HostCounters::cpu_s);
  visit("rss_mib", &HostCounters::rss_mib);
  visit("read_bytes", &HostCounters::read_bytes);
  visit("written_bytes", &HostCounters::written_bytes);
  visit("io_stall_s", &HostCounters::io_stall_s);
}

void for_each_field(Of<NodeCounters::Disk> /*unused*/, auto&& visit) {
  visit("name", &NodeCounters::Disk::name);
  visit("busy_s", &NodeCounters::Disk::busy_s);
  visit("bytes", &NodeCounters::Disk::bytes);
}

void for_each_field(Of<NodeCounters> /*unused*/, auto&& visit) {
  visit("cpu_ticks", &NodeCounters::cpu_ticks);
  visit("io_wait_ticks", &NodeCounters::io_wait_ticks);
  visit("disks", &NodeCounters::disks);
}

void for_each_field(Of<HostLook::Entry> /*unused*/, auto&& visit) {
  visit("ref", &HostLook::Entry::ref);
  visit("counters", &HostLook::Entry::counters);
}

void for_each_field(Of<HostLook> /*unused*/, auto&& visit) {
  visit("at", &HostLook::at);
  visit("node", &HostLook::node);
  visit("workloads", &HostLook::workloads);
}

void for_each_field(Of<News> /*unused*/, auto&& visit) {
  visit("sightings", &News::sightings);
  visit("endings", &News::endings);
  visit("scopes", &News::scopes);
  visit("problem", &News::problem);
}

}  // namespace gpuward
