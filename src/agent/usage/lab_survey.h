#pragma once

#include "agent/usage/census.h"

// The lab's part of a census.

namespace gpuward {

// A container is inspected once, so one that has since been adopted is forgotten, to be seen again.
void forget_adopted(const lab::Lab& lab, const Ledger& ledger, DockerMemory& memory);

// A container's group is its account. It has no user: whoever has its number on the host may be of another group.
void name_groups(const lab::Lab& lab, std::vector<Sighting>& sightings);

lab::Survey survey_lab(const lab::Lab& lab, const CensusPlan& plan, const Census& census);

// The groups whose containers' records a user may see. It can block on the name service.
std::vector<std::string> lab_groups_of(std::int64_t uid, const std::string& state_dir);

}  // namespace gpuward
