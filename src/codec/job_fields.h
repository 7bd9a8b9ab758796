#pragma once

#include "model/census.h"
#include "model/gpu_fields.h"
#include "model/job_report.h"

// The names under which workloads' records are stored and sent. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<WorkloadRef> /*unused*/, auto&& visit) {
  visit("kind", &WorkloadRef::kind);
  visit("id", &WorkloadRef::id);
}

void for_each_field(Of<DeviceGrant::Claim> /*unused*/, auto&& visit) {
  visit("name", &DeviceGrant::Claim::name);
  visit("namespace", &DeviceGrant::Claim::name_space);
  visit("driver", &DeviceGrant::Claim::driver);
  visit("pool", &DeviceGrant::Claim::pool);
  visit("device", &DeviceGrant::Claim::device);
}

void for_each_field(Of<DeviceGrant> /*unused*/, auto&& visit) {
  visit("container", &DeviceGrant::container);
  visit("uuid", &DeviceGrant::uuid);
  visit("replica", &DeviceGrant::replica);
  visit("claim", &DeviceGrant::claim);
}

void for_each_field(Of<PodLabel> /*unused*/, auto&& visit) {
  visit("key", &PodLabel::key);
  visit("value", &PodLabel::value);
}

void for_each_field(Of<Workload> /*unused*/, auto&& visit) {
  visit("ref", &Workload::ref);
  visit("is_step", &Workload::is_step);
  visit("alias", &Workload::alias);
  visit("unique_id", &Workload::unique_id);
  visit("name", &Workload::name);
  visit("uid", &Workload::uid);
  visit("user", &Workload::user);
  visit("account", &Workload::account);
  visit("partition", &Workload::partition);
  visit("image", &Workload::image);
  visit("restarts", &Workload::restarts);
  visit("nodes", &Workload::nodes);
  visit("cpus", &Workload::cpus);
  visit("namespace", &Workload::name_space);
  visit("owner", &Workload::owner);
  visit("outcome", &Workload::outcome);
  visit("containers", &Workload::containers);
  visit("grants", &Workload::grants);
  visit("labels", &Workload::labels);
}

void for_each_field(Of<Device> /*unused*/, auto&& visit) {
  visit("uuid", &Device::uuid);
  visit("gpu", &Device::gpu);
  visit("index", &Device::index);
  visit("instance", &Device::instance);
  visit("model", &Device::model);
  visit("profile", &Device::profile);
  visit("memory_mib", &Device::memory_mib);
  visit("has_mig", &Device::has_mig);
  visit("size", &Device::size);
}

void for_each_field(Of<GpuMeasures<Total>> /*unused*/, auto&& visit) {
  visit("utilization", &GpuMeasures<Total>::utilization);
  visit("sm_activity", &GpuMeasures<Total>::sm_activity);
  visit("memory_mib", &GpuMeasures<Total>::memory_mib);
  visit("power_w", &GpuMeasures<Total>::power_w);
  visit("nvlink_bytes_per_s", &GpuMeasures<Total>::nvlink_bytes_per_s);
  visit("pcie_bytes_per_s", &GpuMeasures<Total>::pcie_bytes_per_s);
  visit("throttled", &GpuMeasures<Total>::throttled);
  visit("power_capped", &GpuMeasures<Total>::power_capped);
  visit("sm_clock_mhz", &GpuMeasures<Total>::sm_clock_mhz);
  visit("temperature_c", &GpuMeasures<Total>::temperature_c);
}

void for_each_field(Of<HostMeasures<Total>> /*unused*/, auto&& visit) {
  visit("cpus", &HostMeasures<Total>::cpus);
  visit("rss_mib", &HostMeasures<Total>::rss_mib);
  visit("read_bytes_per_s", &HostMeasures<Total>::read_bytes_per_s);
  visit("written_bytes_per_s", &HostMeasures<Total>::written_bytes_per_s);
  visit("io_stall", &HostMeasures<Total>::io_stall);
  visit("io_wait", &HostMeasures<Total>::io_wait);
  visit("disk_utilization", &HostMeasures<Total>::disk_utilization);
  visit("disk_bytes_per_s", &HostMeasures<Total>::disk_bytes_per_s);
}

void for_each_field(Of<DeviceUse> /*unused*/, auto&& visit) {
  visit("device", &DeviceUse::device);
  visit("is_allocated", &DeviceUse::is_allocated);
  visit("held_to", &DeviceUse::held_to);
  visit("held_s", &DeviceUse::held_s);
  visit("gpu_s", &DeviceUse::gpu_s);
  visit("shared_s", &DeviceUse::shared_s);
  visit("observed_s", &DeviceUse::observed_s);
  visit("occupied_s", &DeviceUse::occupied_s);
  visit("is_estimate", &DeviceUse::is_estimate);
  visit("idle", &DeviceUse::idle);
  visit("totals", &DeviceUse::totals);
  visit("whole_utilization", &DeviceUse::whole_utilization);
  visit("peak_memory_mib", &DeviceUse::peak_memory_mib);
  visit("peak_utilization", &DeviceUse::peak_utilization);
}

void for_each_field(Of<Gap> /*unused*/, auto&& visit) {
  visit("from", &Gap::from);
  visit("to", &Gap::to);
}

void for_each_field(Of<Strike> /*unused*/, auto&& visit) {
  visit("at", &Strike::at);
  visit("finding", &Strike::finding);
  visit("code", &Strike::code);
  visit("severity", &Strike::severity);
  visit("blame", &Strike::blame);
  visit("summary", &Strike::summary);
  visit("gpu", &Strike::gpu);
  visit("is_certain", &Strike::is_certain);
}

// Short, since a record has many.
void for_each_field(Of<Timeline::Span> /*unused*/, auto&& visit) {
  visit("util", &Timeline::Span::utilization);
  visit("sm", &Timeline::Span::sm_activity);
  visit("mib", &Timeline::Span::memory_mib);
  visit("cpus", &Timeline::Span::cpus);
  visit("disk", &Timeline::Span::disk_utilization);
}

void for_each_field(Of<Timeline> /*unused*/, auto&& visit) {
  visit("span_s", &Timeline::span_s);
  visit("spans", &Timeline::spans);
}

void for_each_field(Of<JobRecord> /*unused*/, auto&& visit) {
  visit("workload", &JobRecord::workload);
  visit("node", &JobRecord::node);
  visit("driver", &JobRecord::driver);
  visit("started_at", &JobRecord::started_at);
  visit("ended_at", &JobRecord::ended_at);
  visit("end_is_estimate", &JobRecord::end_is_estimate);
  visit("is_announced", &JobRecord::is_announced);
  visit("has_allocation", &JobRecord::has_allocation);
  visit("was_given_all", &JobRecord::was_given_all);
  visit("devices", &JobRecord::devices);
  visit("host", &JobRecord::host);
  visit("host_while_idle", &JobRecord::host_while_idle);
  visit("peak_rss_mib", &JobRecord::peak_rss_mib);
  visit("gaps", &JobRecord::gaps);
  visit("strikes", &JobRecord::strikes);
  visit("timeline", &JobRecord::timeline);
  visit("run", &JobRecord::run);
  visit("seen_at", &JobRecord::seen_at);
  visit("accounted_to", &JobRecord::accounted_to);
  visit("may_return", &JobRecord::may_return);
}

void for_each_field(Of<GpuCounters> /*unused*/, auto&& visit) {
  visit("uuid", &GpuCounters::uuid);
  visit("at", &GpuCounters::at);
  visit("energy_mj", &GpuCounters::energy_mj);
  visit("nvlink_kib", &GpuCounters::nvlink_kib);
}

void for_each_field(Of<MeterReading> /*unused*/, auto&& visit) {
  visit("at", &MeterReading::at);
  visit("boot_id", &MeterReading::boot_id);
  visit("gpus", &MeterReading::gpus);
}

void for_each_field(Of<JobRow> /*unused*/, auto&& visit) {
  visit("workload", &JobRow::workload);
  visit("started_at", &JobRow::started_at);
  visit("ended_at", &JobRow::ended_at);
  visit("elapsed_s", &JobRow::elapsed_s);
  visit("gpus", &JobRow::gpus);
  visit("gpu_s", &JobRow::gpu_s);
  visit("wasted_s", &JobRow::wasted_s);
  visit("energy_j", &JobRow::energy_j);
  visit("utilization", &JobRow::utilization);
  visit("sm_activity", &JobRow::sm_activity);
  visit("memory_mib", &JobRow::memory_mib);
  visit("peak_memory_mib", &JobRow::peak_memory_mib);
  visit("gap_s", &JobRow::gap_s);
  visit("is_estimate", &JobRow::is_estimate);
  visit("diagnoses", &JobRow::diagnoses);
}

void for_each_field(Of<JobGroup> /*unused*/, auto&& visit) {
  visit("key", &JobGroup::key);
  visit("jobs", &JobGroup::jobs);
  visit("gpu_s", &JobGroup::gpu_s);
  visit("wasted_s", &JobGroup::wasted_s);
  visit("energy_j", &JobGroup::energy_j);
}

void for_each_field(Of<JobQuery> /*unused*/, auto&& visit) {
  visit("owner", &JobQuery::owner);
  visit("id", &JobQuery::id);
  visit("kind", &JobQuery::kind);
  visit("user", &JobQuery::user);
  visit("account", &JobQuery::account);
  visit("namespace", &JobQuery::name_space);
  visit("since", &JobQuery::since);
  visit("until", &JobQuery::until);
  visit("running", &JobQuery::running);
  visit("grouping", &JobQuery::grouping);
  visit("order", &JobQuery::order);
  visit("limit", &JobQuery::limit);
  visit("offset", &JobQuery::offset);
}

void for_each_field(Of<JobAnswer> /*unused*/, auto&& visit) {
  visit("total", &JobAnswer::total);
  visit("group_count", &JobAnswer::group_count);
  visit("groups", &JobAnswer::groups);
  visit("rows", &JobAnswer::rows);
  visit("record", &JobAnswer::record);
  visit("run", &JobAnswer::run);
  visit("steps", &JobAnswer::steps);
  visit("node", &JobAnswer::node);
  visit("as_of", &JobAnswer::as_of);
  visit("problem", &JobAnswer::problem);
}

}  // namespace gpuward
