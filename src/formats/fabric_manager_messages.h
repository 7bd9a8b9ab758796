#pragma once

#include <optional>

#include "formats/log_line.h"
#include "model/host.h"

namespace gpuward {

// Whether the line is Fabric Manager's, or systemd's about it.
bool concerns_fabric_manager(const LogLine& line);

// Whether the message is the first that a newly started Fabric Manager writes.
bool starts_fabric_manager(std::string_view message);

// Brings `state` up to date with the message, and returns the NVSwitch error that it reports, if any.
std::optional<Occurrence> read_fabric_manager_message(std::string_view message, const Evidence& line,
                                                      FabricManager& state);

}  // namespace gpuward
