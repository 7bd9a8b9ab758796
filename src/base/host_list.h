#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gpuward {

constexpr std::size_t kMostHosts = 100'000;

// Slurm's notation: "gpu[01-03,07],rack[1-2]n[1-4]". It serves for device files too: "/dev/nvidia[0-3]".
Result<std::vector<std::string>> expand_host_list(std::string_view list, std::size_t most = kMostHosts);

// Whether `list` names `host`, without expanding it. A malformed item names nothing.
bool host_list_holds(std::string_view list, std::string_view host);

// The reverse of expanding, in the order given.
std::string compress_host_list(std::span<const std::string> hosts);

}  // namespace gpuward
