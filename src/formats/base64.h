#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuward {

// The standard alphabet, padded. White space may stand anywhere.
std::optional<std::string> decode_base64(std::string_view encoded);

}  // namespace gpuward
