#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuward {

constexpr std::size_t kMostListedHosts = 4096;

// Whether `text` looks like a host's name, or like several as dshbak and clush fold them: "gpu[01-04,07],login1".
bool is_host_list(std::string_view text);

// The names in such a list. None if it is damaged, or has more than kMostListedHosts.
std::vector<std::string> expand_host_list(std::string_view list);

}  // namespace gpuward
