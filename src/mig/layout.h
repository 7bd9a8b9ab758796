#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "mig/profile.h"
#include "mig/request.h"

namespace gpuward::mig {

// A compute instance: what CUDA, Slurm and Kubernetes see as a device.
struct Part {
  int slices = 0;

  // Of one that exists.
  Number id;
  Number profile_id;
  Text uuid;
};

// A GPU instance.
struct Instance {
  std::string profile;
  std::optional<int> start;  // its first slice of memory, which the driver tells only root
  std::vector<Part> parts;   // largest first
  Number id;                 // of one that exists

  [[nodiscard]] Devices devices() const;
  [[nodiscard]] bool is_like(const Instance& other) const;  // wherever they are
};

using Layout = std::vector<Instance>;  // in the order of their places

Devices devices_in(const Layout& layout);

// Every placement of these devices, the one that leaves the most room for more first. The error says why there is none.
Result<std::vector<Layout>> legal_layouts(const Geometry& geometry, const Devices& devices);

bool fits(const Geometry& geometry, const Devices& devices);

// The same, for the layout that keeps the most instances of `present` where they are.
Result<Layout> best_layout(const Geometry& geometry, const Devices& devices, const Layout& present = {});

// How many more of a profile there is room for, with `layout` left as it is.
int room_for(const Geometry& geometry, const Layout& layout, const Profile& profile);

// Each set of further plain profiles with which `devices` fill the GPU, largest first.
std::vector<Devices> completions(const Geometry& geometry, const Devices& devices);

}  // namespace gpuward::mig
