#pragma once

#include "lab/service/roster.h"

namespace gpuward::lab {

std::vector<FolderMount> folders_in(const Reach& reach);

// Before Docker is made to mount them, for a start or a copy.
Ruling<void> admit_folders(Call& call, const Group& group, const Target& target);

// Only if Docker's own account of the container is within what the group has now. In a dry run they only check.
Ruling<void> start_claimed(Call& call, const Target& target);
Ruling<void> stop_claimed(Call& call, const Claim& claim);

// How to reach a desktop.
Desktop desktop_of(const Target& target);

}  // namespace gpuward::lab
