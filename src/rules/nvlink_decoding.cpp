// The bit patterns are those of NVIDIA's Xid catalogue.

#include "rules/nvlink_decoding.h"

#include <algorithm>

namespace gpuward {
namespace {

enum class Remedy { ignore, ask_driver, reset_if_flagged, reset };
enum class Cause { unstated, signal, peer, software, host, echo };

constexpr auto kCauses = std::to_array<std::string_view>({
    "",
    "the link's signal is poor",
    "the cause is at the other end of the link",
    "software took the link down",
    "the cause is in the host",
    "usually the echo of a fault elsewhere",
});

// Drivers from R575 lay intrInfo out differently. No value is valid in both layouts for one Xid, so both are tried.
struct Pattern {
  int xid;
  std::uint32_t unit_before_r575;  // bits 9:0 of intrInfo
  std::uint32_t unit_from_r575;    // bits 6:0
  std::uint32_t subcode;           // bits 25:20
  std::uint32_t statuses;          // bits of errorStatus; for 149 and 150, where it is a number, bit N stands for N
  Remedy remedy;
  Cause cause;
};

constexpr auto kPatterns = std::to_array<Pattern>({
    {144, 0x021, 0x01, 0x00, 0x0000002d, Remedy::ignore, Cause::unstated},
    {144, 0x021, 0x01, 0x00, 0x00000012, Remedy::reset, Cause::unstated},
    {145, 0x062, 0x03, 0x00, 0x80000000, Remedy::ignore, Cause::unstated},
    {145, 0x082, 0x04, 0x00, 0x0000003f, Remedy::ask_driver, Cause::unstated},
    {145, 0x082, 0x04, 0x00, 0x000000c0, Remedy::reset, Cause::unstated},
    {145, 0x082, 0x04, 0x00, 0x80000300, Remedy::ignore, Cause::unstated},
    {145, 0x0a2, 0x05, 0x00, 0x80000001, Remedy::ignore, Cause::unstated},
    {145, 0x0a2, 0x05, 0x00, 0x00000002, Remedy::reset, Cause::unstated},
    {145, 0x0c2, 0x06, 0x00, 0x00000007, Remedy::reset_if_flagged, Cause::unstated},
    {145, 0x0c2, 0x06, 0x00, 0x80000008, Remedy::ignore, Cause::unstated},
    {145, 0x0e2, 0x07, 0x00, 0x00000031, Remedy::reset, Cause::unstated},
    {145, 0x0e2, 0x07, 0x00, 0x80000002, Remedy::ignore, Cause::unstated},
    {145, 0x0e2, 0x07, 0x00, 0x0000000c, Remedy::ask_driver, Cause::unstated},
    {145, 0x102, 0x08, 0x00, 0x80010001, Remedy::ignore, Cause::unstated},
    {145, 0x102, 0x08, 0x00, 0x00120002, Remedy::reset, Cause::unstated},
    {146, 0x123, 0x09, 0x00, 0x80000003, Remedy::ignore, Cause::unstated},
    {146, 0x123, 0x09, 0x00, 0x00000004, Remedy::reset, Cause::unstated},
    {146, 0x143, 0x0a, 0x00, 0x80000003, Remedy::ignore, Cause::unstated},
    {146, 0x143, 0x0a, 0x00, 0x00000004, Remedy::reset, Cause::unstated},
    {146, 0x143, 0x0b, 0x00, 0x80000003, Remedy::ignore, Cause::unstated},
    {146, 0x143, 0x0b, 0x00, 0x00000004, Remedy::reset, Cause::unstated},
    {146, 0x163, 0x0c, 0x00, 0x80000003, Remedy::ignore, Cause::unstated},
    {146, 0x163, 0x0c, 0x00, 0x00000004, Remedy::reset, Cause::unstated},
    {146, 0x163, 0x0d, 0x00, 0x80000003, Remedy::ignore, Cause::unstated},
    {146, 0x163, 0x0d, 0x00, 0x00000004, Remedy::reset, Cause::unstated},
    {147, 0x184, 0x0e, 0x00, 0x80000001, Remedy::ignore, Cause::unstated},
    {148, 0x005, 0x0f, 0x00, 0x80000000, Remedy::ignore, Cause::unstated},
    {149, 0x006, 0x18, 0x00, 0x00000001, Remedy::reset, Cause::echo},
    {149, 0x226, 0x13, 0x00, 0x0000000f, Remedy::ignore, Cause::signal},
    {149, 0x1c6, 0x11, 0x00, 0x00000001, Remedy::reset, Cause::echo},
    {149, 0x1c6, 0x11, 0x01, 0x00000001, Remedy::reset, Cause::unstated},
    {149, 0x1c6, 0x11, 0x02, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x04, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x0a, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x0f, 0x00000001, Remedy::reset, Cause::software},
    {149, 0x1c6, 0x11, 0x10, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x11, 0x00000001, Remedy::reset, Cause::software},
    {149, 0x1c6, 0x11, 0x12, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x15, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x16, 0x00000001, Remedy::reset, Cause::software},
    {149, 0x1c6, 0x11, 0x20, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x21, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x22, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x23, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x24, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x25, 0x00000001, Remedy::reset, Cause::peer},
    {149, 0x1c6, 0x11, 0x26, 0x00000001, Remedy::ignore, Cause::software},
    {149, 0x1c6, 0x11, 0x28, 0x00000001, Remedy::ignore, Cause::host},
    {149, 0x1c6, 0x11, 0x2a, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x1c6, 0x11, 0x2b, 0x00000001, Remedy::reset, Cause::signal},
    {149, 0x246, 0x14, 0x00, 0x000000b2, Remedy::reset, Cause::unstated},
    {149, 0x246, 0x14, 0x00, 0x00000008, Remedy::ignore, Cause::unstated},
    {150, 0x000, 0x00, 0x00, 0x00000001, Remedy::reset, Cause::unstated},
});

std::optional<LinkDiagnosis> decode_nvlink5(int xid, std::uint32_t info, std::uint32_t status) {
  const std::uint32_t status_bits = xid < 149 ? status : status < 32 ? 1U << status : 0;
  std::optional<LinkDiagnosis> worst;
  for (const Pattern& pattern : kPatterns) {
    const bool old_layout = (info & 0x3ff) == pattern.unit_before_r575;
    if (pattern.xid != xid || (info >> 20 & 0x3f) != pattern.subcode || (status_bits & pattern.statuses) == 0) continue;
    if (!old_layout && (info & 0x7f) != pattern.unit_from_r575) continue;

    const bool flagged = (info & (old_layout ? 0x400U : 0x80U)) != 0;
    auto remedy =
        pattern.remedy == Remedy::ask_driver ? LinkDiagnosis::Remedy::ask_driver : LinkDiagnosis::Remedy::ignore;
    if (pattern.remedy == Remedy::reset || (pattern.remedy == Remedy::reset_if_flagged && flagged)) {
      remedy = LinkDiagnosis::Remedy::reset;
    }
    if (!worst || remedy > worst->remedy) worst = {remedy, kCauses.at(static_cast<std::size_t>(pattern.cause))};
  }
  return worst;
}

std::optional<LinkDiagnosis> decode_xid74(const std::array<std::uint32_t, 7>& registers) {
  // For each register, the bits that are safe to ignore or that only echo another fault.
  constexpr std::array<std::uint32_t, 7> kHarmless{
      1U << 0 | 1U << 1 | 1U << 20 | 1U << 23 | 1U << 30, 0, 0, 1U << 16 | 1U << 17,
      1U << 20 | 1U << 23 | 1U << 26 | 1U << 29,          0, 0};
  const auto within = [](std::uint32_t bits, std::uint32_t allowed) { return (bits & ~allowed) == 0; };
  if (registers == decltype(kHarmless){} || !std::ranges::equal(registers, kHarmless, within)) return std::nullopt;
  return LinkDiagnosis{LinkDiagnosis::Remedy::ask_driver, "its status bits show no fault in this GPU"};
}

}  // namespace

std::optional<LinkDiagnosis> decode_link_error(const Signature& xid) {
  if (!xid.registers) return std::nullopt;
  return xid.code == 74 ? decode_xid74(*xid.registers)
                        : decode_nvlink5(xid.code, (*xid.registers)[0], (*xid.registers)[1]);
}

}  // namespace gpuward
