#include "formats/xid_line.h"

#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::int64_t kLargestCode = 99999;

// "(PCI:0000:01:00 GPU-I:05): 94, "
std::optional<Signature> take_device_and_code(std::string_view& text, EventKind kind) {
  take(text, "PCI:");
  const auto device = take_pci_address(text);
  const std::size_t close = text.substr(0, 32).find("): ");
  if (!device || close == std::string_view::npos) return std::nullopt;
  text.remove_prefix(close + 3);
  const Number code = take_unsigned(text);
  // Without the comma the line was cut, and "7" may have been "79".
  if (!code || *code > kLargestCode || !take(text, ",")) return std::nullopt;
  take_spaces(text);
  return Signature{.kind = kind, .code = static_cast<int>(*code), .device = device};
}

// A process chooses its own name, so the name is cut off before anything looks for the driver's words.
void take_process(std::string_view& text, Occurrence& line) {
  constexpr std::size_t kLongestName = 17;  // the kernel keeps 15 bytes, and ", " follows
  if (!take(text, "pid=")) return;
  line.pid = take_unsigned(text);
  take(text, "'<unknown>'");
  take(text, ", ");
  if (!take(text, "name=")) return;
  std::size_t end = text.find(", ");
  if (end == std::string_view::npos) return;
  if (const std::size_t later = text.find(", ", end + 2);
      later < kLongestName - 1 && !text.substr(end + 2).starts_with("Ch ")) {
    end = later;
  }
  if (line.pid) line.program = text.substr(0, end);
  text.remove_prefix(end + 2);
}

// "(0x10000, 0x0, ...)" or "(0x021425c6 0x00000000 ...)"
std::optional<std::array<std::uint32_t, 7>> parse_registers(std::string_view text, std::size_t wanted) {
  const std::size_t open = text.find("(0x");
  if (open == std::string_view::npos) return std::nullopt;
  text.remove_prefix(open + 1);
  std::array<std::uint32_t, 7> registers{};
  for (std::size_t i = 0; i < wanted; ++i) {
    const Number value = take_unsigned(text, 16);
    // Older drivers print fewer registers.
    if (!value) return i > 2 && text.starts_with(')') ? std::optional(registers) : std::nullopt;
    if (text.empty()) return std::nullopt;
    registers.at(i) = static_cast<std::uint32_t>(*value);
    take(text, ",");
    take_spaces(text);
  }
  return registers;
}

std::optional<Recovery> recovery_after(std::string_view text, std::string_view marker) {
  text = after(text, marker).value_or("");
  return recovery_from_driver_code(take_unsigned(text, 16).value_or(-1));
}

Grade nvlink_grade(std::string_view text) {
  if (contains(text, "Nonfatal") || contains(text, "non-fatal") || contains(text, "Non-fatal")) return Grade::non_fatal;
  return contains(text, "Fatal") || contains(text, "fatal") ? Grade::fatal : Grade::unstated;
}

// "GPC 1, TPC 2" out of "... on (GPC 1, TPC 2, SM 0): ..."
std::string_view exception_site(std::string_view text) {
  const std::size_t start = text.find("(GPC ");
  if (start == std::string_view::npos) return {};
  text = text.substr(start + 1);
  text = text.substr(0, std::min(text.find(", SM"), text.find(')')));
  return contains(text, "TPC") ? text : std::string_view();
}

}  // namespace

std::optional<Occurrence> parse_xid(std::string_view text) {
  const auto signature = take(text, "Xid (") ? take_device_and_code(text, EventKind::xid) : std::nullopt;
  if (!signature) return std::nullopt;
  Occurrence line{.signature = *signature};
  take_process(text, line);

  Signature& details = line.signature;
  const int code = details.code;
  if (code == 13) line.site = exception_site(text);
  if (code == 94 || code == 95) details.asks_for_reset = contains(text, "RST: Yes");
  if (code == 74 || (code >= 144 && code <= 150)) {
    details.grade = nvlink_grade(text);
    details.registers = parse_registers(text, code == 74 ? 7 : 2);
  }
  if (code == 154) {
    details.recovery_from = recovery_after(text, "from ");
    details.recovery_to = recovery_after(text, " to ");
  }
  return line;
}

std::optional<Occurrence> parse_sxid(std::string_view text) {
  auto signature = take(text, "SXid (") ? take_device_and_code(text, EventKind::sxid) : std::nullopt;
  if (!signature) return std::nullopt;
  signature->is_detail = text.starts_with("Severity ") || text.starts_with("Data {");
  if (text.starts_with("Fatal")) signature->grade = Grade::fatal;
  if (text.starts_with("Non-fatal")) signature->grade = Grade::non_fatal;
  if (text.starts_with("Correctable")) signature->grade = Grade::corrected;
  return Occurrence{.signature = *signature};
}

}  // namespace gpuward
