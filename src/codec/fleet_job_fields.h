#pragma once

#include "codec/job_fields.h"
#include "model/fleet_jobs.h"

// The names under which jobs across nodes are shown. See model/gpu_fields.h.

namespace gpuward {

void for_each_field(Of<Diagnosis> /*unused*/, auto&& visit) {
  visit("id", &Diagnosis::id);
  visit("summary", &Diagnosis::summary);
  visit("evidence", &Diagnosis::evidence);
  visit("advice", &Diagnosis::advice);
}

}  // namespace gpuward

namespace gpuward::fleet {

void for_each_field(Of<FleetJobRow> /*unused*/, auto&& visit) {
  visit("number", &FleetJobRow::number);
  visit("cluster", &FleetJobRow::cluster);
  visit("job", &FleetJobRow::job);
  visit("node_count", &FleetJobRow::node_count);
  visit("nodes", &FleetJobRow::nodes);
  visit("has_failed", &FleetJobRow::has_failed);
}

void for_each_field(Of<JobPart> /*unused*/, auto&& visit) {
  visit("node", &JobPart::node);
  visit("job", &JobPart::job);
}

void for_each_field(Of<SlowestGpu> /*unused*/, auto&& visit) {
  visit("node", &SlowestGpu::node);
  visit("device", &SlowestGpu::device);
  visit("sm_clock_mhz", &SlowestGpu::sm_clock_mhz);
  visit("others_sm_clock_mhz", &SlowestGpu::others_sm_clock_mhz);
  visit("throttled", &SlowestGpu::throttled);
  visit("stands_out", &SlowestGpu::stands_out);
  visit("summary", &SlowestGpu::summary);
}

void for_each_field(Of<JobFault> /*unused*/, auto&& visit) {
  visit("node", &JobFault::node);
  visit("strike", &JobFault::strike);
  visit("summary", &JobFault::summary);
}

void for_each_field(Of<DevicePlace> /*unused*/, auto&& visit) {
  visit("node", &DevicePlace::node);
  visit("number", &DevicePlace::number);
}

void for_each_field(Of<FleetJob> /*unused*/, auto&& visit) {
  visit("row", &FleetJob::row);
  visit("parts", &FleetJob::parts);
  visit("slowest_gpu", &FleetJob::slowest_gpu);
  visit("ended_by", &FleetJob::ended_by);
  visit("diagnoses", &FleetJob::diagnoses);
  visit("record", &FleetJob::record);
  visit("places", &FleetJob::places);
}

void for_each_field(Of<FleetJobList> /*unused*/, auto&& visit) {
  visit("total", &FleetJobList::total);
  visit("group_count", &FleetJobList::group_count);
  visit("groups", &FleetJobList::groups);
  visit("jobs", &FleetJobList::jobs);
}

}  // namespace gpuward::fleet
