#pragma once

#include <string>
#include <string_view>

namespace gpuward {

// With every byte but letters, digits and "-._~" as a % code.
std::string url_escaped(std::string_view text);

// The reverse. A broken code stays as it is.
std::string url_unescaped(std::string_view text);

}  // namespace gpuward
