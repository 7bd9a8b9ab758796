#pragma once

#include <string>
#include <string_view>

namespace gpuward {

// `prefix` and 256 random bits in hex. The prefix lets people and scanners tell what they have found.
std::string make_secret(std::string_view prefix);

// SHA-256 in hex. The secrets are random, so there is nothing for a slow hash to protect.
std::string hash_of_secret(std::string_view secret);

}  // namespace gpuward
