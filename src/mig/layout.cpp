#include "mig/layout.h"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::mig {
namespace {

using Mask = std::uint64_t;                           // of memory slices
using OnLayout = std::function<bool(const Layout&)>;  // true to stop the search

Mask mask_of(const Profile& profile, int start) {
  return ((Mask{1} << profile.size) - 1) << start;
}

int slices_used(const Instance& instance) {
  int used = 0;
  for (const Part& part : instance.parts) used += part.slices;
  return used;
}

// The GPU instances that hold these devices. Parts share an instance while it has room, as with mig-parted.
Result<Layout> instances_for(const Geometry& geometry, const Devices& devices) {
  Layout instances;
  for (const auto& [name, count] : devices) {
    const Profile* profile = geometry.find(name.instance());
    if (profile == nullptr || !profile->has_part(name.compute)) return fail("it has no profile {}", spell({{name, 1}}));
    const Part part{name.compute};
    const auto has_room = [&](const Instance& instance) {
      return instance.profile == profile->name && slices_used(instance) + part.slices <= profile->slices;
    };
    for (int i = 0; i < count; ++i) {
      auto holder = std::ranges::find_if(instances, has_room);
      if (holder == instances.end()) holder = instances.insert(holder, {profile->name});
      holder->parts.push_back(part);
      if (std::ranges::count(instances, profile->name, &Instance::profile) > profile->most)
        return fail("it has room for {} of {}", counted(profile->most, "instance"), profile->name);
    }
  }
  return instances;
}

// What rules a set of instances out wherever they are put. The geometry has all their profiles.
Text find_obstacle(const Geometry& geometry, const Layout& instances) {
  int slices = 0;
  int size = 0;
  int with_media = 0;
  int with_engines = 0;
  bool has_all_engines = false;
  for (const Instance& instance : instances) {
    const Profile& profile = *geometry.find(instance.profile);
    slices += profile.slices;
    size += profile.size;
    with_media += contains(profile.name, "+me") ? 1 : 0;
    with_engines += profile.name.ends_with("-me") ? 0 : 1;
    has_all_engines = has_all_engines || profile.name.ends_with("+me.all");
  }
  if (slices > geometry.slices())
    return fmt::format("that takes {} slices of compute, and it has {}", slices, geometry.slices());
  if (size > geometry.memory_slices())
    return fmt::format("that takes {} slices of memory, and it has {}", size, geometry.memory_slices());
  if (with_media > 1) return "only one instance can have the media extensions";
  if (has_all_engines && with_engines > 1) return "+me.all takes every media engine, so the others must be -me";
  return std::nullopt;
}

// Places the instances from `next` on in each possible way. Those that have a place keep it.
bool search(const Geometry& geometry, Layout& instances, std::size_t next, Mask taken, const OnLayout& on_layout) {
  if (next == instances.size()) return on_layout(instances);
  Instance& instance = instances[next];
  const Profile& profile = *geometry.find(instance.profile);
  if (instance.start) return search(geometry, instances, next + 1, taken, on_layout);
  // Two that are alike are not tried both ways round.
  const bool follows_its_like = next > 0 && !instances[next - 1].id && instances[next - 1].is_like(instance);
  for (const int start : profile.starts) {
    if ((taken & mask_of(profile, start)) != 0 || (follows_its_like && start < instances[next - 1].start)) continue;
    instance.start = start;
    const bool is_done = search(geometry, instances, next + 1, taken | mask_of(profile, start), on_layout);
    instance.start.reset();
    if (is_done) return true;
  }
  return false;
}

Mask mask_of(const Geometry& geometry, const Layout& layout) {
  Mask taken = 0;
  for (const Instance& instance : layout) {
    const Profile* profile = geometry.find(instance.profile);
    if (profile != nullptr && instance.start) taken |= mask_of(*profile, *instance.start);
  }
  return taken;
}

bool can_place(const Geometry& geometry, Layout instances) {
  return !find_obstacle(geometry, instances) &&
         search(geometry, instances, 0, mask_of(geometry, instances), [](const Layout& /*found*/) { return true; });
}

// The slices of compute in all the places that are still open.
int openness(const Geometry& geometry, const Layout& layout) {
  const Mask taken = mask_of(geometry, layout);
  int open = 0;
  for (const Profile& profile : geometry.profiles) {
    for (const int start : profile.starts)
      open += profile.is_plain() && (taken & mask_of(profile, start)) == 0 ? profile.slices : 0;
  }
  return open;
}

// Where `layout` has an instance that exists already, it becomes that one.
Layout with_present(Layout layout, const Layout& present) {
  for (Instance& instance : layout) {
    const auto same = std::ranges::find_if(
        present, [&](const Instance& other) { return other.start == instance.start && other.is_like(instance); });
    if (same != present.end()) instance = *same;
  }
  return layout;
}

void complete(const Geometry& geometry, Devices& all, Devices& added, const std::vector<ProfileName>& names,
              std::size_t first, std::vector<Devices>& found) {
  bool is_full = true;
  for (std::size_t i = 0; i < names.size(); ++i) {
    ++all[names[i]];
    ++added[names[i]];
    if (fits(geometry, all)) {
      is_full = false;
      if (i >= first) complete(geometry, all, added, names, i, found);
    }
    for (Devices* devices : {&all, &added}) {
      if (--(*devices)[names[i]] == 0) devices->erase(names[i]);
    }
  }
  if (is_full && !added.empty()) found.push_back(added);
}

}  // namespace

Devices Instance::devices() const {
  Devices devices;
  for (const Part& part : parts) {
    auto name = parse_profile(profile);
    if (!name) break;
    name->compute = part.slices;
    ++devices[*name];
  }
  return devices;
}

bool Instance::is_like(const Instance& other) const {
  return profile == other.profile && std::ranges::equal(parts, other.parts, {}, &Part::slices, &Part::slices);
}

Devices devices_in(const Layout& layout) {
  Devices devices;
  for (const Instance& instance : layout) {
    for (const auto& [name, count] : instance.devices()) devices[name] += count;
  }
  return devices;
}

Result<std::vector<Layout>> legal_layouts(const Geometry& geometry, const Devices& devices) {
  auto instances = instances_for(geometry, devices);
  if (!instances) return fail(instances.error());
  if (const Text obstacle = find_obstacle(geometry, *instances)) return fail("{}", *obstacle);
  std::vector<Layout> layouts;
  search(geometry, *instances, 0, 0, [&](const Layout& found) {
    std::ranges::sort(layouts.emplace_back(found), {}, &Instance::start);
    return false;
  });
  if (layouts.empty()) return fail("each profile has its fixed places, and these cannot all have one");
  std::ranges::stable_sort(layouts, std::greater(), [&](const Layout& layout) { return openness(geometry, layout); });
  return layouts;
}

bool fits(const Geometry& geometry, const Devices& devices) {
  auto instances = instances_for(geometry, devices);
  return instances && can_place(geometry, std::move(*instances));
}

Result<Layout> best_layout(const Geometry& geometry, const Devices& devices, const Layout& present) {
  const auto is_bare = [](const Instance& instance) { return instance.parts.empty(); };
  if (devices_in(present) == devices && std::ranges::none_of(present, is_bare)) return present;
  return legal_layouts(geometry, devices).map([&](std::vector<Layout> layouts) {
    for (Layout& layout : layouts) layout = with_present(std::move(layout), present);
    return *std::ranges::max_element(layouts, {}, [](const Layout& layout) {
      return std::ranges::count_if(layout, [](const Instance& instance) { return instance.id.has_value(); });
    });
  });
}

int room_for(const Geometry& geometry, const Layout& layout, const Profile& profile) {
  const auto is_known = [&](const Instance& instance) { return geometry.find(instance.profile) != nullptr; };
  if (!std::ranges::all_of(layout, is_known)) return 0;
  Layout fuller = layout;
  while (std::ranges::count(fuller, profile.name, &Instance::profile) < profile.most) {
    fuller.push_back({profile.name});
    if (can_place(geometry, fuller)) continue;
    fuller.pop_back();
    break;
  }
  return static_cast<int>(fuller.size() - layout.size());
}

std::vector<Devices> completions(const Geometry& geometry, const Devices& devices) {
  std::vector<ProfileName> names;
  for (const Profile& profile : geometry.profiles) {
    if (const auto name = parse_profile(profile.name); name && profile.is_plain()) names.push_back(*name);
  }
  std::ranges::sort(names, std::greater());
  Devices all = devices;
  Devices added;
  std::vector<Devices> found;
  complete(geometry, all, added, names, 0, found);
  return found;
}

}  // namespace gpuward::mig
