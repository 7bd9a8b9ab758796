#pragma once

#include "monitor/look.h"

// What this node is normally like: its GPUs, their NVLinks and PCIe width under load, and its InfiniBand ports. Gains
// are learned; losses are faults until a person accepts them. A count in the configuration takes the baseline's place.

namespace gpuward {

// Gives GPUs that can no longer say who they are their UUID, and lists those that have vanished. Before the rules run.
void recall_gpus(const NodeMemory& memory, Snapshot& node);

// True if the baseline changed.
bool learn_baseline(const Look& look, NodeMemory& memory);

// Adds the losses, and removes what one-look rules say about a state that a person has accepted.
void judge_baseline(const Look& look, const NodeMemory& memory, Findings& findings);

void forget_baseline(NodeMemory& memory);

KnownGpu& known_gpu(NodeMemory& memory, const std::string& uuid, std::int64_t date);  // added if new
KnownGpu* find_known(NodeMemory& memory, const Text& uuid);
const KnownGpu* find_known(const NodeMemory& memory, const Text& uuid);

// Whether it has fewer NVLinks up than its baseline, beyond those that MIG has turned off.
bool has_lost_links(const Gpu& gpu, const Snapshot& node, const NodeMemory& memory);

}  // namespace gpuward
