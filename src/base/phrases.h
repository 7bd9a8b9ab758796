#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuward {

// `text` as one word of a command that someone may paste into a shell.
std::string shell_word(std::string_view text);

// The first few, and how many more.
std::string some_of(const std::vector<std::string>& items, std::size_t most = 5);

}  // namespace gpuward
