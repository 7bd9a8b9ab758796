#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuward {

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint8_t bus = 0;
  std::uint8_t device = 0;
  std::uint8_t function = 0;

  auto operator<=>(const PciAddress&) const = default;

  // Xid lines leave the function out, so they are compared this way.
  [[nodiscard]] bool same_slot(const PciAddress& other) const {
    return domain == other.domain && bus == other.bus && device == other.device;
  }

  // As sysfs writes it: "0000:3b:00.0".
  [[nodiscard]] std::string text() const;
};

// Reads sysfs ("0000:3b:00.0"), NVML ("00000000:3B:00.0"), Xid ("0000:3b:00") and lspci ("3b:00.0") spellings.
std::optional<PciAddress> take_pci_address(std::string_view& text);
std::optional<PciAddress> parse_pci_address(std::string_view text);

}  // namespace gpuward
