#pragma once

#include "lab/service/call.h"

namespace gpuward::lab {

struct Enrolled {
  Claim claim;
  docker::Listing listing;
};

// Every group's containers, after the claims have been set right by Docker's list: one that was made as the service
// died is found by its token, and a claim with no container is dropped.
Ruling<std::vector<Enrolled>> take_roll(Call& call);

// Running containers that have GPUs, and that no group has. None if Docker does not answer.
struct Outsider {
  std::string name;
  std::vector<Share> shares;
};
std::vector<Outsider> find_outsiders(Call& call);

// The caller's container of that name, as Docker has it now.
struct Target {
  Claim claim;
  Inspection found;
};
Ruling<Target> find_target(Call& call, const std::string& name, Role needed);
Ruling<Inspection> inspect_claimed(Call& call, const Claim& claim);

// Within a change.
Ruling<void> add_claim(Lab& lab, const Claim& claim);
Ruling<void> drop_claim(Call& call, const Claim& claim);

// "train in vision, with GPU 0, port 8888 on the host's 8801"
std::string describe(const Call& call, const Claim& claim, const Reach& reach);

constexpr std::size_t kTokenLength = 26;
std::string random_text(std::size_t length);

}  // namespace gpuward::lab
