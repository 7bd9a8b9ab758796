#pragma once

#include "mig/layout.h"
#include "mig/models.h"
#include "mig/parted_config.h"
#include "model/gpu.h"

namespace gpuward::mig {

// How one GPU is cut now, and how it could be.
struct GpuState {
  Gpu gpu;
  PciId id;
  bool has_other_mode_pending = false;  // it comes with the next reset
  Geometry geometry;
  Layout layout;
  Text problem;            // why it could not be read
  Text holder;             // a job or a pod that has been given it
  bool is_denied = false;  // the driver keeps the places of instances from this user

  [[nodiscard]] bool has_mig() const { return gpu.mig_enabled.has_value(); }
  [[nodiscard]] bool is_enabled() const { return gpu.mig_enabled == true; }

  // What is using it, or why that cannot be told.
  [[nodiscard]] Text why_busy() const;
};

// An empty GPU of that model.
GpuState state_of(const Model& model, std::int64_t index);

// Adds what the driver has not told from the table and from the GPU's MIG devices.
void fill_gaps(GpuState& state);

}  // namespace gpuward::mig
