// MIG mode, and the making and destroying of instances.

#include <fmt/core.h>

#include <algorithm>

#include "driver/nvml_mig_abi.h"
#include "nvml/mig_state.h"

namespace stand_in {
namespace {

// What the handle of a GPU instance or a compute instance holds.
struct Address {
  unsigned gpu;
  unsigned instance;
  unsigned part;
};

template <class Handle>
Handle handle_for(Address at) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<Handle>(std::uintptr_t{at.part} << 32 | at.instance << 16 | (at.gpu + 1));
}

Address address_of(const void* handle) {
  const auto bits = reinterpret_cast<std::uintptr_t>(handle);
  return {static_cast<unsigned>(bits & 0xffff) - 1, static_cast<unsigned>(bits >> 16 & 0xffff),
          static_cast<unsigned>(bits >> 32)};
}

Status with_profile(unsigned gpu, unsigned MigProfile::*key, unsigned value, auto body) {
  const std::vector<MigProfile> profiles = mig_profiles(gpu);
  const auto profile = std::ranges::find(profiles, value, key);
  return profile == profiles.end() || find_text(gpu, "mig_mode") ? Status::not_supported : body(*profile);
}

Status describe_profile(unsigned gpu, unsigned kind, auto* info) {
  if (kind >= profile_kind::kKnown) return Status::invalid_argument;
  return with_profile(gpu, &MigProfile::kind, kind, [&](const MigProfile& profile) {
    const unsigned all = std::ranges::max(mig_profiles(gpu), {}, &MigProfile::size).size;
    info->id = profile.id;
    info->slices = profile.slices;
    info->most = profile.most;
    info->multiprocessors = 16 * profile.slices;
    info->memory_mib = static_cast<std::uint64_t>(number(gpu, "memory_mib", 64) * 0.97 * profile.size / all);
    if constexpr (requires { info->name; }) give_text("MIG " + profile.name, info->name.data(), info->name.size());
    return Status::success;
  });
}

Status ask_instance(const char* call, const void* handle, auto body) {
  const Address at = address_of(handle);
  return answer(call, at.gpu, [&](unsigned gpu) {
    MigState state = read_mig(gpu);
    const MigInstance* instance = state.find(at.instance);
    return instance == nullptr ? Status::invalid_argument : body(*instance, at);
  });
}

Status change_instance(const char* call, const void* handle, auto body) {
  const Address at = address_of(handle);
  return change_mig(call, at.gpu, [&](MigState& state) {
    MigInstance* instance = state.find(at.instance);
    return instance == nullptr ? Status::invalid_argument : body(state, *instance, at);
  });
}

bool has_process(unsigned gpu, unsigned instance) {
  for (unsigned i = 0; find_number(gpu, fmt::format("processes/{}/pid", i)); ++i) {
    if (number(gpu, fmt::format("processes/{}/gpu_instance", i), instance) == instance) return true;
  }
  return false;
}

unsigned first_free_id(const auto& items, unsigned id) {
  while (std::ranges::any_of(items, [&](const auto& item) { return item.id == id; })) ++id;
  return id;
}

}  // namespace

extern "C" {

Status nvmlDeviceSetMigMode(Device device, unsigned mode, Status* activation) {
  const unsigned gpu = gpu_of(device);
  return change_mig(__func__, gpu, [&](MigState& state) {
    if (mode == kMigOff && !state.instances.empty()) return Status::in_use;
    state.pending = mode == kMigOn;
    *activation = static_cast<Status>(state.pending == state.mode ? 0 : number(gpu, "mig_activation"));
    if (*activation == Status::success) state.mode = state.pending;
    return Status::success;
  });
}

Status nvmlDeviceGetGpuInstanceProfileInfo(Device device, unsigned kind, InstanceProfileV1* info) {
  return answer(__func__, device, [&](unsigned gpu) { return describe_profile(gpu, kind, info); });
}

Status nvmlDeviceGetGpuInstanceProfileInfoV(Device device, unsigned kind, InstanceProfileV2* info) {
  if (info->version != InstanceProfileV2{}.version) return Status::invalid_argument;
  return answer(__func__, device, [&](unsigned gpu) {
    return has_mig_on(gpu) ? describe_profile(gpu, kind, info) : Status::not_supported;
  });
}

Status nvmlDeviceGetGpuInstancePossiblePlacements_v2(Device device, unsigned id, Placement* places, unsigned* count) {
  return answer(__func__, device, [&](unsigned gpu) {
    return with_profile(gpu, &MigProfile::id, id, [&](const MigProfile& profile) {
      *count = 0;
      for (const unsigned start : profile.starts) places[(*count)++] = {start, profile.size};
      return Status::success;
    });
  });
}

Status nvmlDeviceGetGpuInstances(Device device, unsigned id, GpuInstance* handles, unsigned* count) {
  return answer(__func__, device, [&](unsigned gpu) {
    *count = 0;
    const MigState state = read_mig(gpu);
    for (const MigInstance& instance : state.instances) {
      if (instance.profile.id == id) handles[(*count)++] = handle_for<GpuInstance>({gpu, instance.id});
    }
    return state.mode ? Status::success : Status::not_supported;
  });
}

Status nvmlDeviceGetGpuInstanceById(Device device, unsigned id, GpuInstance* handle) {
  return answer(__func__, device, [&](unsigned gpu) {
    *handle = handle_for<GpuInstance>({gpu, id});
    return read_mig(gpu).find(id) != nullptr ? Status::success : Status::not_found;
  });
}

Status nvmlDeviceCreateGpuInstanceWithPlacement(Device device, unsigned id, const Placement* place,
                                                GpuInstance* handle) {
  const unsigned gpu = gpu_of(device);
  return change_mig(__func__, gpu, [&](MigState& state) {
    return with_profile(gpu, &MigProfile::id, id, [&](const MigProfile& profile) {
      if (!state.mode) return Status::not_supported;
      if (place->size != profile.size || std::ranges::count(profile.starts, place->start) == 0)
        return Status::invalid_argument;
      if (!state.has_room(profile, place->start)) return Status::insufficient_resources;
      state.instances.push_back({first_free_id(state.instances, 1), profile, place->start});
      *handle = handle_for<GpuInstance>({gpu, state.instances.back().id});
      return Status::success;
    });
  });
}

Status nvmlGpuInstanceGetInfo(GpuInstance handle, InstanceInfo* info) {
  return ask_instance(__func__, handle, [&](const MigInstance& instance, Address at) {
    *info = {handle_of(at.gpu), instance.id, instance.profile.id, {instance.start, instance.profile.size}};
    return Status::success;
  });
}

Status nvmlGpuInstanceDestroy(GpuInstance handle) {
  return change_instance(__func__, handle, [](MigState& state, const MigInstance& instance, Address at) {
    if (!instance.parts.empty()) return Status::in_use;
    std::erase_if(state.instances, [&](const MigInstance& other) { return other.id == at.instance; });
    return Status::success;
  });
}

Status nvmlGpuInstanceGetComputeInstanceProfileInfo(GpuInstance handle, unsigned kind, unsigned /*engines*/,
                                                    PartProfile* info) {
  return ask_instance(__func__, handle, [&](const MigInstance& instance, Address /*at*/) {
    const unsigned slices = part_slices(instance.profile, kind);
    if (slices == 0) return Status::not_supported;
    *info = {kind, slices, instance.profile.slices / slices, kind == 7 ? 26 : 16 * slices};
    return Status::success;
  });
}

Status nvmlGpuInstanceGetComputeInstances(GpuInstance handle, unsigned id, ComputeInstance* handles, unsigned* count) {
  return ask_instance(__func__, handle, [&](const MigInstance& instance, Address at) {
    *count = 0;
    for (const MigPart& part : instance.parts) {
      if (part.kind == id) handles[(*count)++] = handle_for<ComputeInstance>({at.gpu, at.instance, part.id});
    }
    return Status::success;
  });
}

Status nvmlGpuInstanceGetComputeInstanceById(GpuInstance handle, unsigned id, ComputeInstance* part) {
  return ask_instance(__func__, handle, [&](const MigInstance& instance, Address at) {
    *part = handle_for<ComputeInstance>({at.gpu, at.instance, id});
    return std::ranges::count(instance.parts, id, &MigPart::id) > 0 ? Status::success : Status::not_found;
  });
}

Status nvmlGpuInstanceCreateComputeInstance(GpuInstance handle, unsigned id, ComputeInstance* made) {
  return change_instance(__func__, handle, [&](MigState& state, MigInstance& instance, Address at) {
    unsigned slices = part_slices(instance.profile, id);
    if (slices == 0) return Status::not_supported;
    for (const MigPart& part : instance.parts) slices += part_slices(instance.profile, part.kind);
    if (slices > instance.profile.slices) return Status::insufficient_resources;
    instance.parts.push_back({first_free_id(instance.parts, 0), id, ++state.last_serial});
    *made = handle_for<ComputeInstance>({at.gpu, at.instance, instance.parts.back().id});
    return Status::success;
  });
}

Status nvmlComputeInstanceGetInfo_v2(ComputeInstance handle, PartInfo* info) {
  return ask_instance(__func__, handle, [&](const MigInstance& instance, Address at) {
    const auto part = std::ranges::find(instance.parts, at.part, &MigPart::id);
    if (part == instance.parts.end()) return Status::invalid_argument;
    *info = {handle_of(at.gpu), handle_for<GpuInstance>({at.gpu, at.instance}), part->id, part->kind};
    return Status::success;
  });
}

Status nvmlComputeInstanceDestroy(ComputeInstance handle) {
  return change_instance(__func__, handle, [](MigState& /*state*/, MigInstance& instance, Address at) {
    if (has_process(at.gpu, at.instance)) return Status::in_use;
    const auto erased = std::erase_if(instance.parts, [&](const MigPart& part) { return part.id == at.part; });
    return erased > 0 ? Status::success : Status::invalid_argument;
  });
}

}  // extern "C"
}  // namespace stand_in
