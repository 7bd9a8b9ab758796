#pragma once

#include "base/result.h"
#include "model/container_reach.h"

// What the Engine API's answers say of a container's reach.

namespace gpuward::docker {

// All but what its environment and its volumes' drivers reach, which takes more questions.
Result<lab::Inspection> parse_inspection(std::string_view json);

// A line of the list of containers.
struct Listing {
  std::string id;
  std::string name;
  std::string image;
  std::string state;
  std::string status;
  std::string claim;  // its label
  std::vector<lab::PublishedPort> ports;

  [[nodiscard]] bool is_running() const { return state == "running" || state == "paused" || state == "restarting"; }
};

constexpr std::string_view kClaimLabel = "gpuward.lab.claim";
constexpr std::string_view kGroupLabel = "gpuward.lab.group";

Result<std::vector<Listing>> parse_listings(std::string_view json);

struct Image {
  std::vector<std::string> environment;
  std::vector<std::int64_t> exposed_ports;
};

Image parse_image(std::string_view json);

// A volume with a driver or options of its own can be any folder or device of the host's.
bool is_plain_volume(std::string_view json);
Text folder_behind_volume(std::string_view json);

}  // namespace gpuward::docker
