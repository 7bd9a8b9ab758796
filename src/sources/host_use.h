#pragma once

#include <string>

#include "model/census.h"

namespace gpuward {

// From the scope's cgroups, and what those do not count from its processes. It never lists all of /proc.
HostCounters read_host_counters(const std::string& root, const Scope& scope);

NodeCounters read_node_counters(const std::string& root);

}  // namespace gpuward
