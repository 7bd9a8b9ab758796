#pragma once

#include <string>
#include <vector>

#include "usage/peers/outliers.h"
#include "usage/peers/report.h"

namespace gpuward::peers {

// One finding for differences on one gauge: of one GPU, or of a node's GPUs. `also` are others that are part of it.
PeerFinding describe(std::vector<const Difference*> differences, const std::vector<const Difference*>& also);

// "1980 MHz", "41.5 GB/s".
std::string with_unit(const Gauge& gauge, double value);

}  // namespace gpuward::peers
