#include <algorithm>

#include "driver/mig/control.h"
#include "driver/mig/session.h"

namespace gpuward::mig {
namespace {

using nvml::MigSession;

Result<void> destroy(const MigSession& session, nvml::Device device, const Instance& instance) {
  nvml::GpuInstance handle = nullptr;
  auto done = session.must(nvml::kInstanceById, device, static_cast<unsigned>(instance.id.value_or(-1)), &handle);
  for (const Part& part : instance.parts) {
    nvml::ComputeInstance own = nullptr;
    if (done) done = session.must(nvml::kPartById, handle, static_cast<unsigned>(part.id.value_or(-1)), &own);
    if (done) done = session.must(nvml::kDestroyPart, own);
  }
  return done ? session.must(nvml::kDestroyInstance, handle) : done;
}

// Hopper has two profiles of one slice, and only the one with more SMs fills an instance that has twice the memory.
const nvml::PartProfile* profile_for(const Part& part, bool fills, const std::vector<nvml::PartProfile>& profiles) {
  const nvml::PartProfile* best = nullptr;
  for (const nvml::PartProfile& profile : profiles) {
    if (part.profile_id == profile.id) return &profile;
    if (static_cast<int>(profile.slices) != part.slices) continue;
    if (best == nullptr || (fills && profile.multiprocessors > best->multiprocessors)) best = &profile;
  }
  return best;
}

Result<void> create(const MigSession& session, nvml::Device device, const Geometry& geometry,
                    const Instance& instance) {
  const Profile* profile = geometry.find(instance.profile);
  if (profile == nullptr || !profile->id || !instance.start) return fail("the driver has no such profile");
  const nvml::Placement place{static_cast<unsigned>(*instance.start), static_cast<unsigned>(profile->size)};
  nvml::GpuInstance handle = nullptr;
  const auto part_profiles =
      session.must(nvml::kCreateInstance, device, static_cast<unsigned>(*profile->id), &place, &handle).and_then([&] {
        return session.part_profiles(handle);
      });
  if (!part_profiles) return fail(part_profiles.error());
  for (const Part& part : instance.parts) {
    const nvml::PartProfile* own = profile_for(part, part.slices == profile->slices, *part_profiles);
    if (own == nullptr) return fail("the driver has no profile {}c.{}", part.slices, instance.profile);
    nvml::ComputeInstance made = nullptr;
    if (auto done = session.must(nvml::kCreatePart, handle, own->id, &made); !done) return done;
  }
  return {};
}

using Action = std::function<Result<void>(const MigSession&, nvml::Device, const Instance&)>;

Result<void> for_each_instance(const GpuState& state, const Layout& instances, Seconds timeout, std::string_view verb,
                               const Action& action) {
  if (instances.empty()) return {};
  return MigSession::run(timeout, [&](const MigSession& session, const LineSink& /*send*/) -> Result<void> {
    const auto device = session.open(state.gpu);
    if (!device) return fail(device.error());
    for (const Instance& instance : instances) {
      if (const auto done = action(session, *device, instance); !done)
        return fail("cannot {} {}: {}", verb, instance.profile, done.error().message);
    }
    return {};
  });
}

}  // namespace

Result<void> destroy_instances(const GpuState& state, const Layout& instances, Seconds timeout) {
  return for_each_instance(state, instances, timeout, "destroy", destroy);
}

Result<void> create_instances(const GpuState& state, const Layout& instances, Seconds timeout) {
  return for_each_instance(state, instances, timeout, "create",
                           [&](const MigSession& session, nvml::Device device, const Instance& instance) {
                             return create(session, device, state.geometry, instance);
                           });
}

Result<Text> set_mode(const GpuState& state, bool is_enabled, Seconds timeout) {
  const auto work = [&](const MigSession& session, const LineSink& send) {
    return session.open(state.gpu).and_then([&](nvml::Device device) {
      nvml::Status activation = nvml::Status::success;
      const nvml::Status status =
          session.library().call(nvml::kSetMigMode, device, is_enabled ? nvml::kMigOn : nvml::kMigOff, &activation);
      if (activation != nvml::Status::success) send(nvml::describe(activation));
      return MigSession::check(nvml::kSetMigMode.name, status);
    });
  };
  Text why_pending;
  const auto done = MigSession::run(timeout, work, [&](std::string_view line) { why_pending = line; });
  if (!done) return fail("cannot turn MIG {}: {}", is_enabled ? "on" : "off", done.error().message);
  return why_pending;
}

}  // namespace gpuward::mig
