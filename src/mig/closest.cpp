#include "mig/closest.h"

#include <algorithm>
#include <tuple>

#include "base/lists.h"
#include "mig/layout.h"

namespace gpuward::mig {
namespace {

std::vector<ProfileName> names_in(const Geometry& geometry) {
  std::vector<ProfileName> names;
  for (const Profile& profile : geometry.profiles) {
    if (auto name = parse_profile(profile.name)) names.push_back(std::move(*name));
  }
  return names;
}

// One that has at least the memory comes first, since a job that lacks memory does not run at all.
ProfileName nearest_profile(const Geometry& geometry, const ProfileName& wanted) {
  const int slices = std::min(wanted.slices, geometry.slices());
  ProfileName nearest = std::ranges::min(names_in(geometry), {}, [&](const ProfileName& name) {
    const bool is_short = name.gb * 10 < wanted.gb * 9;
    return std::tuple(slices == 0 ? 0 : std::abs(name.slices - slices), name.suffix != wanted.suffix,
                      !name.suffix.empty(), is_short, std::abs(name.gb - wanted.gb), name.slices);
  });
  if (wanted.compute == wanted.slices) return nearest;
  nearest.compute = std::min(wanted.compute, nearest.slices);
  while (nearest.compute > 1 && !fits(geometry, {{nearest, 1}})) --nearest.compute;
  return nearest;
}

void add_subsets(const Geometry& geometry, const Devices& wanted, Devices::const_iterator next, Devices chosen,
                 std::vector<Devices>& subsets) {
  if (next == wanted.end()) return subsets.push_back(std::move(chosen));
  do {
    add_subsets(geometry, wanted, std::next(next), chosen, subsets);
  } while (++chosen[next->first] <= next->second && fits(geometry, chosen));
}

int compute_of(const Devices& devices) {
  int all = 0;
  for (const auto& [name, count] : devices) all += name.compute * count;
  return all;
}

// One device less of `name`, and one more of the largest plain profile below it.
std::optional<Devices> shrink(const Geometry& geometry, Devices devices, const ProfileName& name) {
  std::optional<ProfileName> smaller;
  for (const ProfileName& other : names_in(geometry)) {
    if (other.suffix.empty() && other < name && other.compute <= name.compute && other > smaller) smaller = other;
  }
  if (!smaller) return std::nullopt;
  ++devices[*smaller];
  if (--devices[name] == 0) devices.erase(name);
  return devices;
}

std::optional<Devices> as_many_but_smaller(const Geometry& geometry, const Devices& devices) {
  if (count_of(devices) > geometry.slices()) return std::nullopt;
  std::optional<Devices> with_largest_shrunk;
  for (const auto& [name, count] : devices) {
    auto shrunk = shrink(geometry, devices, name);
    if (shrunk && fits(geometry, *shrunk)) return shrunk;
    if (!with_largest_shrunk) with_largest_shrunk = std::move(shrunk);
  }
  return with_largest_shrunk ? as_many_but_smaller(geometry, *with_largest_shrunk) : std::nullopt;
}

}  // namespace

std::vector<Devices> closest(const Geometry& geometry, const Devices& wanted) {
  if (names_in(geometry).empty()) return {};
  Devices own;
  for (const auto& [name, count] : wanted) own[nearest_profile(geometry, name)] += count;
  if (fits(geometry, own)) return {own};

  std::vector<Devices> subsets;
  add_subsets(geometry, own, own.begin(), {}, subsets);
  std::vector<Devices> found{
      std::ranges::max(subsets, {}, [](const Devices& some) { return std::pair(count_of(some), compute_of(some)); })};
  add_once(found, std::ranges::max(subsets, {},
                                   [](const Devices& some) { return std::pair(compute_of(some), count_of(some)); }));
  if (const auto smaller = as_many_but_smaller(geometry, own)) add_once(found, *smaller);
  return found;
}

}  // namespace gpuward::mig
