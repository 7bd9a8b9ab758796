#pragma once

#include "model/census.h"
#include "model/lab.h"

namespace gpuward::lab {

// Whether a process on a GPU is that of its owner: in one of the group's containers, or a member's on the host.
// `person` is the account that it runs as, if there is one.
std::optional<Trespass> find_trespass(const Lab& lab, const Gpu& gpu, const GpuProcess& process, const Occupant& who,
                                      const std::optional<Caller>& person, const Text& container_name);

Finding finding_of(const Trespass& trespass, const Gpu& gpu);

}  // namespace gpuward::lab
