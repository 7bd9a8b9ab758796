#pragma once

#include "mig/gpu_state.h"
#include "model/gpu_fields.h"

// For the pipe from the child that reads MIG. Nothing here is stored.

namespace gpuward::mig {

void for_each_field(Of<PciId> /*unused*/, auto&& visit) {
  visit("device", &PciId::device);
  visit("subsystem", &PciId::subsystem);
}

void for_each_field(Of<Profile> /*unused*/, auto&& visit) {
  visit("name", &Profile::name);
  visit("slices", &Profile::slices);
  visit("size", &Profile::size);
  visit("starts", &Profile::starts);
  visit("most", &Profile::most);
  visit("id", &Profile::id);
  visit("memory_mib", &Profile::memory_mib);
  visit("multiprocessors", &Profile::multiprocessors);
}

void for_each_field(Of<Geometry> /*unused*/, auto&& visit) {
  visit("profiles", &Geometry::profiles);
}

void for_each_field(Of<Part> /*unused*/, auto&& visit) {
  visit("slices", &Part::slices);
  visit("id", &Part::id);
  visit("profile_id", &Part::profile_id);
  visit("uuid", &Part::uuid);
}

void for_each_field(Of<Instance> /*unused*/, auto&& visit) {
  visit("profile", &Instance::profile);
  visit("start", &Instance::start);
  visit("parts", &Instance::parts);
  visit("id", &Instance::id);
}

void for_each_field(Of<GpuState> /*unused*/, auto&& visit) {
  visit("gpu", &GpuState::gpu);
  visit("id", &GpuState::id);
  visit("has_other_mode_pending", &GpuState::has_other_mode_pending);
  visit("geometry", &GpuState::geometry);
  visit("layout", &GpuState::layout);
  visit("problem", &GpuState::problem);
  visit("is_denied", &GpuState::is_denied);
}

}  // namespace gpuward::mig
