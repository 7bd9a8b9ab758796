#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.h"
#include "codec/mig_fields.h"
#include "codec/wire.h"
#include "driver/mig/control.h"
#include "driver/mig/session.h"
#include "driver/read_driver.h"

namespace gpuward::mig {
namespace {

using namespace nvml::profile_kind;  // NOLINT(google-build-using-namespace): for the table below
using nvml::kMostMigEntries;
using nvml::Status;

constexpr auto kSuffixes = std::to_array<std::pair<unsigned, std::string_view>>({
    {kOneWithMedia, "+me"},
    {kTwoWithMedia, "+me"},
    {kOneWithGraphics, "+gfx"},
    {kTwoWithGraphics, "+gfx"},
    {kFourWithGraphics, "+gfx"},
    {kOneWithoutMedia, "-me"},
    {kTwoWithoutMedia, "-me"},
    {kOneWithAllMedia, "+me.all"},
    {kTwoWithAllMedia, "+me.all"},
});

// mig-parted and the device plugin round the profile's share of the memory up to an eighth, and the whole up to a GiB.
int gb_in_name(std::uint64_t memory_mib, double total_mib) {
  const double share = std::min(std::ceil(static_cast<double>(memory_mib) / total_mib * 8) / 8, 1.0);
  return static_cast<int>(std::lround(share * std::ceil(total_mib / 1024)));
}

// Some drivers round otherwise, as in "7g.79gb". That name would change with the mode, and be no resource of
// Kubernetes.
std::string usual_name(const nvml::InstanceProfileV2& info, Number total_mib) {
  std::string_view given(info.name.data(), ::strnlen(info.name.data(), info.name.size()));
  take(given, "MIG ");
  auto name = parse_profile(given);
  if (!name || total_mib <= 0) return std::string(given);
  name->gb = gb_in_name(info.memory_mib, static_cast<double>(total_mib.value_or(0)));
  return name->text();
}

// The older call gives no name.
std::string work_out_name(unsigned kind, const nvml::InstanceProfileV1& info, double total_mib) {
  const auto* suffix = std::ranges::find(kSuffixes, kind, [](const auto& row) { return row.first; });
  return fmt::format("{}g.{}gb{}", info.slices, gb_in_name(info.memory_mib, total_mib),
                     suffix == kSuffixes.end() ? "" : suffix->second);
}

Profile profile_from(const auto& info, std::string_view name) {
  return {.name = std::string(name),
          .slices = static_cast<int>(info.slices),
          .most = static_cast<int>(std::min<unsigned>(info.most, kMostSlices)),
          .id = info.id,
          .memory_mib = info.memory_mib,
          .multiprocessors = info.multiprocessors};
}

class Reader {
 public:
  Reader(const nvml::MigSession& session, nvml::Device device, GpuState& state)
      : session_(session), device_(device), state_(state) {}

  Result<void> read() {
    nvml::PciInfo pci{};
    if (auto done = session_.must(nvml::kPciInfo, device_, &pci); !done) return done;
    state_.id = {pci.device_id, pci.subsystem_id};
    unsigned current = 0;
    unsigned pending = 0;
    const Status status = session_.library().call(nvml::kMigMode, device_, &current, &pending);
    if (nvml::means_absent(status)) return {};
    if (auto done = nvml::MigSession::check(nvml::kMigMode.name, status); !done) return done;
    state_.gpu.mig_enabled = current != 0;
    state_.has_other_mode_pending = current != pending;

    auto done = read_profiles();
    if (!done) state_.geometry = {};
    // With MIG off there is nothing to miss, and the table will do.
    if (current == 0) return {};
    done = done.and_then([&] { return read_instances(); });
    return state_.is_denied ? Result<void>() : done;
  }

 private:
  Result<void> check(const char* call, Status status) {
    state_.is_denied = state_.is_denied || status == Status::no_permission;
    return nvml::MigSession::check(call, status);
  }

  // Nothing if the GPU has none of that kind.
  Result<std::optional<Profile>> read_profile(unsigned kind) {
    nvml::InstanceProfileV2 info;
    Status status = session_.library().call(nvml::kInstanceProfile, device_, kind, &info);
    if (status == Status::success) return profile_from(info, usual_name(info, state_.gpu.memory_total_mib));
    if (!nvml::means_absent(status)) return fail(check(nvml::kInstanceProfile.name, status).error());
    // Unlike the newer call, this one answers with MIG off too.
    nvml::InstanceProfileV1 old{};
    if (kind >= kKnown || state_.gpu.memory_total_mib <= 0) return std::nullopt;
    status = session_.library().call(nvml::kOldInstanceProfile, device_, kind, &old);
    if (nvml::means_absent(status)) return std::nullopt;
    if (status != Status::success) return fail(check(nvml::kOldInstanceProfile.name, status).error());
    return profile_from(old, work_out_name(kind, old, static_cast<double>(*state_.gpu.memory_total_mib)));
  }

  Result<void> read_places(Profile& profile) {
    std::array<nvml::Placement, kMostMigEntries> places{};
    unsigned count = kMostMigEntries;
    const Status status = session_.library().call(nvml::kPlacements, device_, id_of(profile), places.data(), &count);
    if (auto done = check(nvml::kPlacements.name, status); !done) return done;
    for (const nvml::Placement& place : std::span(places).first(std::min(count, kMostMigEntries))) {
      if (place.size == 0 || std::uint64_t{place.start} + place.size > kMostSlices)
        return fail("the driver gives {} the place {}:{}", profile.name, place.start, place.size);
      profile.starts.push_back(static_cast<int>(place.start));
      profile.size = static_cast<int>(place.size);
    }
    return {};
  }

  Result<void> read_profiles() {
    std::vector<Profile>& profiles = state_.geometry.profiles;
    for (unsigned kind = 0; kind < kMostMigEntries; ++kind) {
      auto read = read_profile(kind);
      if (!read) return fail(read.error());
      if (!*read) continue;
      Profile& profile = **read;
      if (!parse_profile(profile.name)) return fail("the driver has a profile '{}' of no known form", profile.name);
      if (auto done = read_places(profile); !done) return done;
      profiles.push_back(std::move(profile));
    }
    std::ranges::stable_sort(profiles, {}, [](const Profile& profile) { return parse_profile(profile.name); });
    return {};
  }

  Result<void> read_parts(nvml::GpuInstance handle, Instance& instance) {
    const auto profiles = session_.part_profiles(handle);
    if (!profiles) return fail(profiles.error());
    for (const nvml::PartProfile& profile : *profiles) {
      std::array<nvml::ComputeInstance, kMostMigEntries> parts{};
      unsigned count = kMostMigEntries;
      if (auto done = session_.must(nvml::kParts, handle, profile.id, parts.data(), &count); !done) return done;
      for (nvml::ComputeInstance part : std::span(parts).first(std::min(count, kMostMigEntries))) {
        nvml::PartInfo info{};
        if (auto done = session_.must(nvml::kPartInfo, part, &info); !done) return done;
        instance.parts.push_back({static_cast<int>(profile.slices), info.id, profile.id});
      }
    }
    return {};
  }

  Result<void> read_instances() {
    if (state_.geometry.profiles.empty()) return fail("MIG is on, but the driver lists no profiles");
    for (const Profile& profile : state_.geometry.profiles) {
      std::array<nvml::GpuInstance, kMostMigEntries> handles{};
      unsigned count = kMostMigEntries;
      const Status status = session_.library().call(nvml::kInstances, device_, id_of(profile), handles.data(), &count);
      if (auto done = check(nvml::kInstances.name, status); !done) return done;
      for (nvml::GpuInstance handle : std::span(handles).first(std::min(count, kMostMigEntries))) {
        nvml::InstanceInfo info{};
        if (auto done = session_.must(nvml::kInstanceInfo, handle, &info); !done) return done;
        const auto start = static_cast<int>(std::min<unsigned>(info.placement.start, kMostSlices));
        state_.layout.push_back({.profile = profile.name, .start = start, .id = info.id});
        if (auto done = read_parts(handle, state_.layout.back()); !done) return done;
      }
    }
    return {};
  }

  static unsigned id_of(const Profile& profile) { return static_cast<unsigned>(profile.id.value_or(0)); }

  const nvml::MigSession& session_;
  nvml::Device device_;
  GpuState& state_;
};

GpuState read_gpu(const nvml::MigSession& session, GpuState state) {
  const auto done =
      session.open(state.gpu).and_then([&](nvml::Device device) { return Reader(session, device, state).read(); });
  if (!done) state.problem = done.error().message;
  return state;
}

}  // namespace

Result<std::vector<GpuState>> read_gpus(Seconds timeout) {
  Snapshot node = read_driver(deadline_in(timeout));
  if (node.gpus.empty()) {
    const std::string why = node.driver_access ? node.driver_access->evidence.text : "";
    return fail("the NVIDIA driver shows no GPU{}{}", why.empty() ? "" : ": ", why);
  }
  std::vector<GpuState> states;
  std::vector<std::size_t> unread;
  for (Gpu& gpu : node.gpus) {
    const Text problem = gpu.trouble ? Text(gpu.trouble_detail.value_or(std::string(name_of(*gpu.trouble)))) : Text();
    if (!problem) unread.push_back(states.size());
    states.push_back({.gpu = std::move(gpu), .problem = problem});
  }
  // A GPU that hangs or crashes the child costs only its own reading.
  for (auto next = unread.begin(); next != unread.end();) {
    const auto done = nvml::MigSession::run(
        timeout,
        [&](const nvml::MigSession& session, const LineSink& send) {
          for (auto place = next; place != unread.end(); ++place) send(wire::encode(read_gpu(session, states[*place])));
          return Result<void>();
        },
        [&](std::string_view line) {
          if (auto state = wire::decode<GpuState>(line); state && next != unread.end())
            states[*next++] = std::move(*state);
        });
    if (next != unread.end()) states[*next++].problem = done ? "the child's answer is cut off" : done.error().message;
  }
  for (GpuState& state : states) fill_gaps(state);
  return states;
}

}  // namespace gpuward::mig
