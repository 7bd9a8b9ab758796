#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/gpu.h"

namespace gpuward::mig {

// Above any GPU's count of compute or memory slices.
constexpr int kMostSlices = 16;

// "3g.40gb", "1g.10gb+me", or "1c.3g.40gb" for a compute instance that has a part of a GPU instance.
struct ProfileName {
  int slices = 0;
  int gb = 0;
  int compute = 0;  // equal to `slices` for a whole instance
  std::string suffix;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string instance() const;  // without the "1c."

  auto operator<=>(const ProfileName&) const = default;
};

// Also takes the spelling of Kubernetes, in which "+me" is ".me".
std::optional<ProfileName> parse_profile(std::string_view text);

// "nvidia.com/mig-1g.10gb.me", as the device plugin's mixed strategy offers it. It has none for a part of an instance.
Text resource_name(const ProfileName& name);

// A kind of GPU instance.
struct Profile {
  std::string name;
  int slices = 0;           // of compute
  int size = 0;             // in slices of memory
  std::vector<int> starts;  // the memory slices at which it may begin
  int most = 0;             // on one GPU

  // Only from the driver.
  Number id;
  Number memory_mib;
  Number multiprocessors;

  [[nodiscard]] bool is_plain() const { return name.ends_with("gb"); }
  [[nodiscard]] bool has_part(int compute) const;  // whether it can hold a compute instance of that many slices

  bool operator==(const Profile&) const = default;
};

// All the ways in which a GPU can be cut.
struct Geometry {
  std::vector<Profile> profiles;  // smallest first

  [[nodiscard]] const Profile* find(std::string_view name) const;
  [[nodiscard]] int slices() const;
  [[nodiscard]] int memory_slices() const;
  [[nodiscard]] bool is_from_driver() const { return !profiles.empty() && profiles.front().id; }

  bool operator==(const Geometry&) const = default;
};

}  // namespace gpuward::mig
