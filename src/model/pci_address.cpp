#include "model/pci_address.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward {

std::string PciAddress::text() const {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

std::optional<PciAddress> take_pci_address(std::string_view& text) {
  std::string_view rest = text;
  const auto first = take_unsigned(rest, 16);
  if (!first || !take(rest, ":")) return std::nullopt;
  const auto second = take_unsigned(rest, 16);
  if (!second) return std::nullopt;
  const bool has_domain = take(rest, ":");
  const auto device = has_domain ? take_unsigned(rest, 16) : second;

  std::int64_t function = 0;
  if (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])) {
    function = rest[1] - '0';
    rest.remove_prefix(2);
  } else if (!has_domain) {
    return std::nullopt;
  }

  const std::int64_t domain = has_domain ? *first : 0;
  const std::int64_t bus = has_domain ? *second : *first;
  if (!device || domain > 0xffffffff || bus > 0xff || *device > 0x1f || function > 7) return std::nullopt;
  text = rest;
  return PciAddress{static_cast<std::uint32_t>(domain), static_cast<std::uint8_t>(bus),
                    static_cast<std::uint8_t>(*device), static_cast<std::uint8_t>(function)};
}

std::optional<PciAddress> parse_pci_address(std::string_view text) {
  text = trim(text);
  const auto address = take_pci_address(text);
  return text.empty() ? address : std::nullopt;
}

}  // namespace gpuward
