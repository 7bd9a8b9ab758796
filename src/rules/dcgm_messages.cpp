#include "rules/dcgm_messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

using enum Severity;

// Words are written in lower case and without spaces, because dcgmi wraps a message anywhere. "|" separates choices.
struct Sign {
  std::string_view words;
  Handling handling;
  std::string_view what;
};

constexpr Handling kWrong{"dcgm-wrong-result", critical, Action::service_hardware};
constexpr Handling kSlow{"dcgm-slow", warning, Action::watch};
constexpr Handling kSetup{"dcgm-setup", warning, Action::fix_config};
constexpr Handling kNotice{"dcgm-notice", info, Action::none};
constexpr Handling kPersistence{"persistence-off", info, Action::fix_config};
constexpr Handling kInforom{"inforom-corrupt", warning, Action::service_hardware};
constexpr Handling kUnexplained{"dcgm-failed", warning, Action::watch};

// The first match wins, so harm comes first. The grades are those that the same states get from NVML.
// clang-format off
constexpr auto kMessages = std::to_array<Sign>({
  {"fallenoffthebus", {"gpu-off-bus", critical, Action::reboot}, "fell off the PCIe bus"},
  {"rowremappingfail|rowremapfail|row_remap_failure", {"row-remap-failed", critical, Action::service_hardware}, "failed to remap a row of memory"},
  {"ormoreretiredpages|retiredpagesduetodbes|rowremaplimit|sramthreshold|unrepairable", {"memory-worn-out", critical, Action::service_hardware}, "is past a limit for memory errors"},
  {"faultymemoryelements|memorymismatch|miscompare|nan-value", kWrong, "gave wrong results"},
  {"unsuccessfullywr", kWrong, "took part in a peer-to-peer copy that failed"},
  {"uncontained", {"ecc-uncontained", critical, Action::reset_gpu}, "had an uncontained memory error"},
  {"double-bit|ecc_dbe_volatile|uncorrectableecc|withadbe", {"ecc-uncorrectable", critical, Action::reset_gpu}, "had an uncorrectable ECC error"},
  {"pendingretiredpage|pendingpageretirement|remappingsarepending", {"memory-repair-pending", critical, Action::reset_gpu}, "has a memory repair pending"},
  {"(node_reboot)", {"recovery-needed", critical, Action::reboot}, "needs the node rebooted"},
  {"(gpu_reset)|(drain_and_reset)", {"recovery-needed", critical, Action::reset_gpu}, "needs a reset"},
  {"detectedfatalerrorsonnvswitch", {"nvswitch-fault", critical, Action::reboot}, "has a fatal NVSwitch error"},
  {"limitof100persecond|uncorrectablenvlink", {"nvlink-fault", critical, Action::reset_gpu}, "has a failing NVLink"},
  {"systemnotyetinitialized", {"fabric-manager-down", critical, Action::fix_config}, "cannot start CUDA without Fabric Manager"},

  {"(drain_p2p)", {"recovery-needed", warning, Action::check_application}, "needs its peer-to-peer work stopped"},
  {"fabricmanager(cluster|fabricstateis|imex", {"fabric-unhealthy", warning, Action::watch}, "has a problem with the NVLink fabric"},
  {"nonfatalerrorsonnvswitch", {"nvswitch-errors", warning, Action::watch}, "has an NVSwitch error that is not fatal"},
  {"iscurrentlydown|nvlinksareup", {"nvlink-down", warning, Action::watch}, "has an NVLink down"},
  {"nvlinkerrors|nvlink_|effectiveber|symbolber", {"nvlink-errors", warning, Action::watch}, "had NVLink errors"},
  {"pciereplay|pcie_replay", {"pcie-replays", warning, Action::watch}, "resent many PCIe packets"},
  {"pcilinkwidth|pcilinkgeneration", kSlow, "has a PCIe link that is narrower or slower than DCGM asks"},
  {"corruptinforom", kInforom, "has a corrupted InfoROM"},
  {"single-bit|ecc_sbe", {"ecc-correctable", warning, Action::watch}, "corrected many ECC errors"},
  {"acontainederror", {"ecc-contained", warning, Action::check_application}, "had a contained memory error"},
  {"rowswereremapped", {"memory-repair-recorded", info, Action::none}, "has remapped rows of memory"},
  {"power_brake", {"power-brake", warning, Action::watch}, "was slowed by the server's power brake"},
  {"thermalviolation|thermal_slowdown|thermal_violation|allowedtemperature", {"thermal-slowdown", warning, Action::watch}, "ran too hot"},
  {"hw_slowdown", {"hardware-slowdown", warning, Action::watch}, "was slowed by its hardware"},
  {"powerviolation|power_violation|sw_power_cap|enforcedpowerlimit", kNotice, "was held to its power limit"},
  {"readthepowerusage", kNotice, "gave no power reading"},
  {"didnotexceedminimum|exceededmaximumallowedlatency|didnotreachdesired|onlyachieved|belowthethreshold", kSlow, "missed DCGM's mark for speed or power"},
  {"persistencemode", kPersistence, "has persistence mode off"},
  {"cannotopenlibrary|cannotgetpointer|denylist|blacklist|environmentvariable|graphicscontexts|couldnotbeaccessed|numberofdevices|inapendingstate", kSetup, "is not set up as DCGM expects"},
  {"illegal|launchfailure|launchtimedout", kUnexplained, "met a CUDA error"},
});

constexpr std::string_view kCouldNotRun =
    "allocate|outofmemory|busy|inuse|skip|aborted|internalerror|errorusing|apicall|errorcalling|cudacontext|cudadevice|"
    "couldnot|couldn't|unableto|cannot|permission|notsupported|unsupported|novalidgpus|timedout|notfound";

// For a failure whose message is missing or unknown. These tests fail on data, and not on a mark for speed.
constexpr auto kTests = std::to_array<Sign>({
  {"pageretirement", {"dcgm-failed", critical, Action::reset_gpu}, "failed"},
  {"bandwidth", kUnexplained, "failed"},
  {"memory|memtest|diagnostic|pulse", {"dcgm-failed", critical, Action::service_hardware}, "failed"},
  {"inforom", kInforom, "has a corrupted InfoROM"},
  {"persistence", kPersistence, "has persistence mode off"},
  {"library|denylist|blacklist|permissions|environment|graphics", kSetup, "is not set up as DCGM expects"},
});
// clang-format on

std::string squeezed(std::string_view text) {
  std::string result = to_lower(text);
  std::erase_if(result, is_space);
  return result;
}

bool has_any(std::string_view text, std::string_view choices) {
  return std::ranges::any_of(split(choices, '|'), [&](std::string_view words) { return contains(text, words); });
}

const Sign* first_sign(std::span<const Sign> signs, std::string_view text) {
  const auto found = std::ranges::find_if(signs, [&](const Sign& sign) { return has_any(text, sign.words); });
  return found == signs.end() ? nullptr : &*found;
}

// "XID 79", "SXID 12028", or "43 xid_errors", where the number is the code and no count.
std::vector<Assessment> assess_quoted_codes(std::string_view message) {
  constexpr std::int64_t kLargestCode = 1'000'000;
  std::vector<Assessment> assessments;
  for (std::size_t at = message.find("xid"); at != std::string_view::npos; at = message.find("xid", at + 1)) {
    const std::string_view before = message.substr(0, at);
    std::string_view digits = message.substr(at + 3);
    if (digits.starts_with("_error")) digits = before.substr(before.find_last_not_of("0123456789") + 1);
    const Number code = take_unsigned(digits);
    if (!code || *code > kLargestCode) continue;
    const bool on_switch = before.ends_with("switchs");
    assessments.push_back(
        assess({.kind = on_switch ? EventKind::sxid : EventKind::xid,
                .code = static_cast<int>(*code),
                .grade = before.ends_with("detectedfatalnvswitchs") ? Grade::fatal : Grade::unstated}));
  }
  return assessments;
}

}  // namespace

std::vector<Assessment> assess_dcgm_result(const DcgmResult& result) {
  const std::string message = squeezed(result.message);
  // DCGM files an Xid under a fault of its own choosing, such as an application's Xid 31 under memory.
  if (auto codes = assess_quoted_codes(message); !codes.empty()) return codes;

  const Sign* sign = first_sign(kMessages, message);
  if (sign == nullptr) {
    sign = first_sign(kTests, squeezed(result.test));
    const bool checks_setup = sign != nullptr && sign->handling.action == Action::fix_config;
    if (!checks_setup && has_any(message, kCouldNotRun)) return {};
    if (sign != nullptr && sign->handling.severity == critical && result.status != DcgmStatus::fail) sign = nullptr;
  }
  if (sign == nullptr) return {{kUnexplained, {}, result.status == DcgmStatus::fail ? "failed" : "got a warning"}};
  const bool is_off_bus = std::string_view(sign->handling.id) == "gpu-off-bus";
  return {{sign->handling, is_off_bus ? Text("xid:79") : std::nullopt, std::string(sign->what)}};
}

}  // namespace gpuward
