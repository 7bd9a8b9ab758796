#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "mig/profile.h"

namespace gpuward::mig {

constexpr int kMostOfAProfile = 1000;
constexpr std::size_t kMostProfilesWanted = 32;

// How many MIG devices of each profile, the largest first. No count is zero.
using Devices = std::map<ProfileName, int, std::greater<>>;

std::string spell(const Devices& devices);  // "3g.40gb 1g.10gb:2", as parse_goal reads it
int count_of(const Devices& devices);

// What is wanted of one GPU. "3g" has no gb yet, and "20gb" no slices: see `resolve`.
struct Goal {
  bool is_enabled = true;
  Devices devices;

  bool operator==(const Goal&) const = default;
};

// Profiles, each with ":N" or "Nx" for more than one; or "off"; or "empty". A word may hold several, with commas.
Result<Goal> parse_goal(std::span<const std::string> words);

// Replaces "3g" and "20gb" by the smallest profile that has as much. What has none stays as it is.
Devices resolve(const Devices& devices, const Geometry& geometry);

}  // namespace gpuward::mig
