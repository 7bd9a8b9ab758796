#pragma once

#include <functional>

#include "model/snapshot.h"

namespace gpuward {

// How many links a GPU would have up if the node had no MIG and no fault.
using LinksDue = std::function<std::int64_t(const Gpu&)>;

// Whether MIG accounts for every link that `gpu` lacks. It turns a GPU's NVLinks off, and without switches the far ends
// go down with them. A link that is down does not say where it led, so this goes by their numbers.
bool lacks_links_for_mig(const Gpu& gpu, const Snapshot& node, const LinksDue& due);

}  // namespace gpuward
