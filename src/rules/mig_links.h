#pragma once

#include "model/snapshot.h"

namespace gpuward {

// MIG turns a GPU's NVLinks off. Without switches between them, the far ends on other GPUs go down with them, and a
// link that is down does not say where it led.
bool may_lack_links_for_mig(const Gpu& gpu, const Snapshot& node);

}  // namespace gpuward
