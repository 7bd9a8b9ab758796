#include "nvml/mig_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

namespace stand_in {
namespace {

using Json = nlohmann::json;

constexpr std::array<unsigned, 8> kSlicesOfKind{1, 2, 3, 4, 7, 8, 6, 1};
constexpr unsigned kWideSlice = 7;  // the kind that fills an instance of one slice and twice the memory

unsigned count_at(unsigned gpu, const std::string& key, unsigned otherwise) {
  return static_cast<unsigned>(number(gpu, key, otherwise));
}

// A scenario names its devices, and may leave their instances to be worked out.
void add_device(unsigned gpu, unsigned slot, std::string name, MigState& state) {
  const bool is_part = name[1] == 'c';
  const auto slices = static_cast<unsigned>(name[0] - '0');
  if (is_part) name.erase(0, 3);
  const std::vector<MigProfile> profiles = mig_profiles(gpu);
  const auto profile = std::ranges::find(profiles, name, &MigProfile::name);
  if (profile == profiles.end()) return;
  const std::string prefix = fmt::format("mig/{}/", slot);
  const unsigned id = count_at(gpu, prefix + "gpu_instance", slot + 1);
  if (state.find(id) == nullptr) {
    const auto start = std::ranges::find_if(profile->starts, [&](unsigned at) { return state.has_room(*profile, at); });
    if (start == profile->starts.end()) return;
    state.instances.push_back({id, *profile, count_at(gpu, prefix + "start", *start)});
  }
  const auto kind = static_cast<unsigned>(std::ranges::find(kSlicesOfKind, slices) - kSlicesOfKind.begin());
  state.find(id)->parts.push_back({count_at(gpu, prefix + "compute_instance", 0), count_at(gpu, prefix + "kind", kind),
                                   count_at(gpu, prefix + "serial", slot + 1)});
  state.last_serial = std::max(state.last_serial, slot + 1);
}

Json to_json(const MigState& state) {
  Json instances = Json::array();
  Json devices = Json::array();
  for (const MigInstance& instance : state.instances) {
    const MigProfile& profile = instance.profile;
    instances.push_back({{"id", instance.id}, {"profile", profile.name}, {"start", instance.start}});
    for (const MigPart& part : instance.parts) {
      const unsigned slices = part_slices(profile, part.kind);
      devices.push_back(
          {{"profile", slices == profile.slices ? profile.name : fmt::format("{}c.{}", slices, profile.name)},
           {"gpu_instance", instance.id},
           {"compute_instance", part.id},
           {"kind", part.kind},
           {"serial", part.serial}});
    }
  }
  return {{"mig_mode", state.mode},
          {"mig_pending", state.pending},
          {"mig_last_serial", state.last_serial},
          {"mig_instances", instances},
          {"mig", devices}};
}

void store(const Json& changes) {
  const std::string path = changes_file();
  std::ofstream(path + ".new") << changes;
  std::filesystem::rename(path + ".new", path);
}

// Nothing for a call that is to go through.
std::optional<Status> planned_failure(const char* call, unsigned gpu, std::size_t place) {
  while (number(gpu, "mig_fails_at") == static_cast<double>(place)) {
    const auto how = find_text(gpu, "mig_failure");
    if (!how) return static_cast<Status>(number(gpu, "mig_failure", 999));
    if (how == "lie") return Status::success;
    if (how == "crash") static_cast<void>(std::raise(SIGSEGV));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    enter(gpu, call);
  }
  return std::nullopt;
}

}  // namespace

std::vector<MigProfile> mig_profiles(unsigned gpu) {
  const bool is_a30 = gpu_name(gpu).find("A30") != std::string::npos;
  std::vector<MigProfile> profiles{{0, 19, 1, 1, 7, {0, 1, 2, 3, 4, 5, 6}},
                                   {1, 14, 2, 2, 3, {0, 2, 4}},
                                   {2, 9, 3, 4, 2, {0, 4}},
                                   {3, 5, 4, 4, 1, {0}},
                                   {4, 0, 7, 8, 1, {0}},
                                   {7, 20, 1, 1, 1, {0, 1, 2, 3, 4, 5, 6}, "+me"},
                                   {9, 15, 1, 2, 4, {0, 2, 4, 6}}};
  if (is_a30) {
    profiles = {{0, 14, 1, 1, 4, {0, 1, 2, 3}},
                {1, 5, 2, 2, 2, {0, 2}},
                {3, 0, 4, 4, 1, {0}},
                {7, 21, 1, 1, 1, {0, 1, 2, 3}, "+me"},
                {8, 6, 2, 2, 1, {0, 2}, "+me"}};
  }
  for (MigProfile& profile : profiles) {
    const unsigned gb =
        count_at(gpu, fmt::format("mig_gb/{}", std::countr_zero(profile.size)), profile.size * (is_a30 ? 6 : 10));
    profile.name = fmt::format("{}g.{}gb{}", profile.slices, gb, profile.name);
  }
  return profiles;
}

unsigned part_slices(const MigProfile& profile, unsigned kind) {
  if (kind >= kSlicesOfKind.size() || (kind == kWideSlice && !(profile.slices == 1 && profile.size == 2))) return 0;
  const unsigned slices = kSlicesOfKind.at(kind);
  return slices > profile.slices || slices == 6 || (slices == 3 && profile.slices == 4) ? 0 : slices;
}

bool MigState::has_room(const MigProfile& profile, unsigned start) const {
  const auto is_alike = [&](const MigInstance& other) { return other.profile.id == profile.id; };
  return std::ranges::count_if(instances, is_alike) < profile.most &&
         std::ranges::none_of(instances, [&](const MigInstance& other) {
           return start < other.start + other.profile.size && other.start < start + profile.size;
         });
}

MigInstance* MigState::find(unsigned id) {
  const auto found = std::ranges::find(instances, id, &MigInstance::id);
  return found == instances.end() ? nullptr : &*found;
}

MigState read_mig(unsigned gpu) {
  MigState state{.mode = has_mig_on(gpu), .last_serial = count_at(gpu, "mig_last_serial", 0)};
  state.pending = flag(gpu, "mig_pending", state.mode);
  const std::vector<MigProfile> profiles = mig_profiles(gpu);
  for (unsigned i = 0; const auto name = find_text(gpu, fmt::format("mig_instances/{}/profile", i)); ++i) {
    const std::string prefix = fmt::format("mig_instances/{}/", i);
    state.instances.push_back({count_at(gpu, prefix + "id", i + 1),
                               *std::ranges::find(profiles, name, &MigProfile::name),
                               count_at(gpu, prefix + "start", 0)});
  }
  for (unsigned slot = 0; const auto name = find_text(gpu, fmt::format("mig/{}/profile", slot)); ++slot)
    add_device(gpu, slot, *name, state);
  return state;
}

Status change_mig(const char* call, unsigned gpu, const std::function<Status(MigState&)>& change) {
  return answer(call, gpu, [&](unsigned /*gpu*/) {
    if (is_fixed()) return Status::no_permission;
    Json changes = Json::parse(std::ifstream(changes_file()), nullptr, false);
    if (!changes.is_object()) changes = Json::object();
    changes["calls"].push_back(fmt::format("{} {}", gpu, call));
    store(changes);
    if (const auto status = planned_failure(call, gpu, changes["calls"].size())) return *status;
    MigState state = read_mig(gpu);
    const Status status = change(state);
    if (status != Status::success) return status;
    changes["gpus"][std::to_string(gpu)] = to_json(state);
    store(changes);
    return status;
  });
}

}  // namespace stand_in
