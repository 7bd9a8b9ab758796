#pragma once

#include <cstddef>
#include <string_view>

// Nearly all of a large log is about something else. These two let a reader pass over it at the speed of memory.

namespace gpuward {

// A position inside the first line of `text` that may matter to any of the readers, or npos.
std::size_t find_marker(std::string_view text);

std::size_t count_newlines(std::string_view text);

}  // namespace gpuward
