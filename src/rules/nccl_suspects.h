#pragma once

#include <functional>
#include <span>

#include "model/snapshot.h"

namespace gpuward {

// The worst that a run shows.
enum class NcclTrouble { none, cut_off, could_not_start, slow, failed, wrong };

NcclTrouble trouble_of(const NcclRun& run, const Policy& policy);

// A bad run says that one of its hosts is bad, but not which. Where bad runs with different partners share a host, this
// names it as their suspect. Call it on all the parts of the input before any is judged.
void name_nccl_suspects(std::span<Snapshot> parts, const std::function<Policy(const Snapshot&)>& policy_for);

}  // namespace gpuward
