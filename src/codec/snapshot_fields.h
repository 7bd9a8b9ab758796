#pragma once

#include "codec/test_fields.h"
#include "model/gpu_fields.h"
#include "model/snapshot.h"

// The stored names of everything in a Snapshot above the level of a GPU. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<Evidence> /*unused*/, auto&& visit) {
  visit("source", &Evidence::source);
  visit("text", &Evidence::text);
}

void for_each_field(Of<Unchecked> /*unused*/, auto&& visit) {
  visit("what", &Unchecked::what);
  visit("why", &Unchecked::why);
}

void for_each_field(Of<BusDevice> /*unused*/, auto&& visit) {
  visit("source", &BusDevice::source);
  visit("pci", &BusDevice::pci);
  visit("kind", &BusDevice::kind);
  visit("device_id", &BusDevice::device_id);
  visit("driver", &BusDevice::driver);
  visit("unresponsive", &BusDevice::unresponsive);
  visit("withheld", &BusDevice::withheld);
  visit("aer_corrected", &BusDevice::aer_corrected);
  visit("aer_non_fatal", &BusDevice::aer_non_fatal);
  visit("aer_fatal", &BusDevice::aer_fatal);
}

void for_each_field(Of<InfinibandPort> /*unused*/, auto&& visit) {
  visit("name", &InfinibandPort::name);
  visit("state", &InfinibandPort::state);
  visit("physical_state", &InfinibandPort::physical_state);
  visit("link_layer", &InfinibandPort::link_layer);
  visit("board", &InfinibandPort::board);
  visit("rate_gbps", &InfinibandPort::rate_gbps);
  visit("times_downed", &InfinibandPort::times_downed);
}

void for_each_field(Of<FabricManager> /*unused*/, auto&& visit) {
  visit("status", &FabricManager::status);
  visit("version", &FabricManager::version);
  visit("installed_version", &FabricManager::installed_version);
  visit("refused_driver", &FabricManager::refused_driver);
  visit("has_switches", &FabricManager::has_switches);
  visit("evidence", &FabricManager::evidence);
}

void for_each_field(Of<DriverAccess> /*unused*/, auto&& visit) {
  visit("outcome", &DriverAccess::outcome);
  visit("evidence", &DriverAccess::evidence);
}

void for_each_field(Of<DcgmResult> /*unused*/, auto&& visit) {
  visit("source", &DcgmResult::source);
  visit("test", &DcgmResult::test);
  visit("status", &DcgmResult::status);
  visit("gpu", &DcgmResult::gpu);
  visit("message", &DcgmResult::message);
}

void for_each_field(Of<DcgmReport> /*unused*/, auto&& visit) {
  visit("source", &DcgmReport::source);
  visit("command", &DcgmReport::command);
  visit("version", &DcgmReport::version);
  visit("completion", &DcgmReport::completion);
  visit("failure", &DcgmReport::failure);
  visit("results", &DcgmReport::results);
}

void for_each_field(Of<NcclSize> /*unused*/, auto&& visit) {
  visit("bytes", &NcclSize::bytes);
  visit("busbw", &NcclSize::busbw);
}

void for_each_field(Of<NcclRun> /*unused*/, auto&& visit) {
  visit("source", &NcclRun::source);
  visit("collective", &NcclRun::collective);
  visit("ranks", &NcclRun::ranks);
  visit("host_count", &NcclRun::host_count);
  visit("hosts", &NcclRun::hosts);
  visit("sizes", &NcclRun::sizes);
  visit("average_busbw", &NcclRun::average_busbw);
  visit("peak_busbw", &NcclRun::peak_busbw);
  visit("wrong", &NcclRun::wrong);
  visit("completion", &NcclRun::completion);
  visit("first_wrong", &NcclRun::first_wrong);
  visit("failure", &NcclRun::failure);
  visit("below_own_minimum", &NcclRun::below_own_minimum);
  visit("suspects", &NcclRun::suspects);
}

void for_each_field(Of<ToolReports> /*unused*/, auto&& visit) {
  visit("dcgm", &ToolReports::dcgm);
  visit("nccl", &ToolReports::nccl);
}

void for_each_field(Of<Override> /*unused*/, auto&& visit) {
  visit("finding", &Override::finding);
  visit("code", &Override::code);
  visit("gpu", &Override::gpu);
  visit("severity", &Override::severity);
  visit("reason", &Override::reason);
  visit("until", &Override::until);
}

void for_each_field(Of<Policy> /*unused*/, auto&& visit) {
  visit("gpus", &Policy::gpus);
  visit("nvlinks_per_gpu", &Policy::nvlinks_per_gpu);
  visit("infiniband_ports", &Policy::infiniband_ports);
  visit("boot_grace_seconds", &Policy::boot_grace_seconds);
  visit("overrides", &Policy::overrides);
  visit("nccl_busbw_in_node", &Policy::nccl_busbw_in_node);
  visit("nccl_busbw_between_nodes", &Policy::nccl_busbw_between_nodes);
}

void for_each_field(Of<Snapshot> /*unused*/, auto&& visit) {
  visit("host", &Snapshot::host);
  visit("taken_at", &Snapshot::taken_at);
  visit("uptime", &Snapshot::uptime);
  visit("readings_follow_log", &Snapshot::readings_follow_log);
  visit("driver_access", &Snapshot::driver_access);
  visit("driver_version", &Snapshot::driver_version);
  visit("library_version", &Snapshot::library_version);
  visit("gpu_count", &Snapshot::gpu_count);
  visit("gpus", &Snapshot::gpus);
  visit("bus", &Snapshot::bus);
  visit("infiniband", &Snapshot::infiniband);
  visit("fabric_manager", &Snapshot::fabric_manager);
  visit("unchecked", &Snapshot::unchecked);
  visit("policy", &Snapshot::policy);
  visit("tools", &Snapshot::tools);
  visit("tests", &Snapshot::tests);
}

}  // namespace gpuward
