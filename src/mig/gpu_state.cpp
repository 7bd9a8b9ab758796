#include "mig/gpu_state.h"

#include <algorithm>

#include "model/gpu_use.h"

namespace gpuward::mig {
namespace {

// Any user may list these. An instance that has no compute instance is not among them.
Layout layout_from_devices(const std::vector<MigDevice>& devices) {
  Layout layout;
  for (const MigDevice& device : devices) {
    const auto name = parse_profile(device.profile.value_or(""));
    if (!name) continue;
    auto instance = std::ranges::find(layout, device.gpu_instance, &Instance::id);
    if (instance == layout.end())
      instance = layout.insert(instance, {.profile = name->instance(), .id = device.gpu_instance});
    instance->parts.push_back({.slices = name->compute, .id = device.compute_instance});
  }
  return layout;
}

}  // namespace

Text GpuState::why_busy() const {
  const auto is_about_processes = [](const std::string& reading) { return reading.starts_with("processes"); };
  if (std::ranges::any_of(gpu.failed_readings, is_about_processes) ||
      std::ranges::any_of(gpu.refused_readings, is_about_processes))
    return "the driver does not say whether it is in use";
  // Each instance keeps some memory for itself, so the sum over the GPU says little.
  Text user = gpu.mig_devices.empty() || !gpu.processes.empty() ? describe_use(gpu, nullptr) : std::nullopt;
  for (const MigDevice& device : gpu.mig_devices) {
    if (!user) user = describe_use(gpu, &device);
  }
  if (user) return "it is in use by " + *user;
  return holder ? Text(*holder + " has been given it") : std::nullopt;
}

GpuState state_of(const Model& model, std::int64_t index) {
  return {.gpu = {.index = index, .name = std::string(model.name), .mig_enabled = false},
          .id = {model.pci_id()},
          .geometry = model.geometry()};
}

void fill_gaps(GpuState& state) {
  const Gpu& gpu = state.gpu;
  if (state.has_mig() && state.geometry.profiles.empty()) {
    const Model* model = model_with_id(state.id.device, gpu.memory_total_mib);
    if (model == nullptr) model = find_model(gpu.name.value_or(""), gpu.memory_total_mib).value_or(nullptr);
    if (model != nullptr) state.geometry = model->geometry();
  }
  if (state.is_denied) state.layout = layout_from_devices(gpu.mig_devices);
  for (Instance& instance : state.layout) {
    for (Part& part : instance.parts) {
      const auto device = std::ranges::find_if(gpu.mig_devices, [&](const MigDevice& listed) {
        return listed.gpu_instance == instance.id && listed.compute_instance == part.id;
      });
      if (device != gpu.mig_devices.end()) part.uuid = device->uuid;
    }
    std::ranges::stable_sort(instance.parts, std::greater(), &Part::slices);
  }
  std::ranges::stable_sort(state.layout, {}, &Instance::start);
}

}  // namespace gpuward::mig
