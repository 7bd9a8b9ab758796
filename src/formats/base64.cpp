#include "formats/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace gpuward {

std::optional<std::string> decode_base64(std::string_view encoded) {
  std::vector<unsigned char> digits(encoded.begin(), encoded.end());
  std::erase_if(digits, [](unsigned char c) { return is_space(static_cast<char>(c)); });
  if (digits.empty()) return "";
  std::vector<unsigned char> bytes(digits.size());
  const int size = EVP_DecodeBlock(bytes.data(), digits.data(), static_cast<int>(digits.size()));
  const auto padding = std::ranges::count(digits, '=');
  return size < padding ? std::nullopt : std::optional(std::string(bytes.begin(), bytes.begin() + (size - padding)));
}

}  // namespace gpuward
