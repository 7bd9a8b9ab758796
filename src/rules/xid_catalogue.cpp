// Codes and immediate actions are those of NVIDIA's Xid catalogue of October 2025. Codes from 173 are known only by
// their names in the open kernel modules, and 61 and 123 from NVIDIA's debugging guidelines. docs/rules.md lists where
// the handling departs from the catalogue, and why.

#include "rules/xid_catalogue.h"

namespace gpuward {
namespace {

using Advice = XidEntry::Advice;
using enum Severity;

constexpr Handling kApplication{"application-fault", info, Action::check_application, Role::application};
constexpr Handling kApplicationStopped{"application-fault", info, Action::check_application, Role::follower};
constexpr Handling kCleanup{"channel-cleanup", info, Action::none, Role::cleanup};
constexpr Handling kNotice{"gpu-notice", info, Action::none};
constexpr Handling kEvent{"gpu-event", warning, Action::watch};
constexpr Handling kNeedsUpdate{"gpu-event", warning, Action::fix_driver};
constexpr Handling kContextSwitch{"context-switch-timeout", warning, Action::check_application};
constexpr Handling kRecovery{"recovery-needed", warning, Action::watch, Role::recovery};
constexpr Handling kFirmware{"firmware-fault", critical, Action::reset_gpu, Role::device_down};
constexpr Handling kRestartMachine{"firmware-fault", critical, Action::reboot};
constexpr Handling kPowerCable{"gpu-power-cable", critical, Action::service_hardware};
constexpr Handling kOffBus{"gpu-off-bus", critical, Action::reboot, Role::device_down};
constexpr Handling kBusFault{"pcie-fault", critical, Action::reboot, Role::device_down};
constexpr Handling kBusWarning{"pcie-errors", warning, Action::watch};
constexpr Handling kBusHiccup{"pcie-errors", warning, Action::check_application, Role::application};
constexpr Handling kCoherenceFault{"nvlink-fault", critical, Action::reset_gpu, Role::follower};
constexpr Handling kLinkFault{"nvlink-fault", critical, Action::reset_gpu, Role::link};
constexpr Handling kLinkWarning{"nvlink-errors", warning, Action::watch, Role::link};
constexpr Handling kLinkNotice{"nvlink-errors", info, Action::watch};
constexpr Handling kCorrectable{"ecc-correctable", warning, Action::watch};
constexpr Handling kContained{"ecc-contained", warning, Action::check_application};
constexpr Handling kUncontained{"ecc-uncontained", critical, Action::reset_gpu};
constexpr Handling kUncorrectable{"ecc-uncorrectable", critical, Action::reset_gpu};
constexpr Handling kUncorrectableDetail{"ecc-uncorrectable", critical, Action::reset_gpu, Role::follower};
constexpr Handling kRepairRecorded{"memory-repair-recorded", warning, Action::watch};
constexpr Handling kRepairPending{"memory-repair-pending", critical, Action::reset_gpu};
constexpr Handling kSparesLow{"memory-spares-low", warning, Action::watch};
constexpr Handling kRemapFailed{"row-remap-failed", critical, Action::service_hardware};

constexpr auto kXids = std::to_array<XidEntry>({
    {8, "channel idle timeout", Advice::restart_app, kApplication},
    {11, "bad push buffer (missing hardware)", Advice::restart_app, kApplication},
    {13, "graphics engine exception", Advice::restart_app, kApplication},
    {14, "fake error for testing", Advice::ignore, kNotice},
    {25, "bad push buffer (illegal notify)", Advice::restart_app, kApplication},
    {31, "MMU page fault", Advice::restart_app, kApplication},
    {32, "push buffer DMA error", Advice::restart_app, kApplication},
    {37, "unimplemented firmware method", Advice::ignore, kNotice},
    {38, "context-switch firmware watchdog", Advice::ignore, kNotice},
    {39, "CE0 engine exception", Advice::restart_app, kApplication},
    {40, "CE1 engine exception", Advice::restart_app, kApplication},
    {41, "CE2 engine exception", Advice::restart_app, kApplication},
    {43, "channel stopped after a software fault", Advice::ignore, kApplicationStopped},
    {44, "fault during context switch", Advice::ignore, kNotice},
    {45, "channels torn down", Advice::depends, kCleanup},
    {46, "GPU timeout", Advice::reset_gpu, kFirmware},
    {48, "uncorrectable (double-bit) ECC error", Advice::reset_gpu, kUncorrectable},
    {54, "auxiliary power missing", Advice::check_hardware, kPowerCable},
    {60, "SEC2 engine exception", Advice::restart_app, kApplication},
    {61, "PMU breakpoint", Advice::reset_gpu, kFirmware},
    {62, "PMU halted", Advice::reset_gpu, kFirmware},
    {63, "row remap or page retirement recorded", Advice::ignore, kRepairRecorded},
    {64, "row remap or page retirement failed", Advice::reset_gpu, kRemapFailed},
    {66, "driver register access violation", Advice::ignore, kNotice},
    {67, "driver verification violation", Advice::ignore, kNotice},
    {68, "NVDEC0 engine exception", Advice::restart_app, kApplication},
    {69, "graphics class error", Advice::restart_app, kApplication},
    {70, "CE3 engine exception", Advice::restart_app, kApplication},
    {71, "CE4 engine exception", Advice::restart_app, kApplication},
    {72, "CE5 engine exception", Advice::restart_app, kApplication},
    {74, "NVLink error", Advice::depends, kLinkFault},
    {75, "CE6 engine exception", Advice::restart_app, kApplication},
    {76, "CE7 engine exception", Advice::restart_app, kApplication},
    {77, "CE8 engine exception", Advice::restart_app, kApplication},
    {78, "vGPU failed to start", Advice::update, kNeedsUpdate},
    {79, "GPU fell off the PCIe bus", Advice::reboot, kOffBus},
    {80, "push buffer CRC mismatch", Advice::restart_app, kBusHiccup},
    {82, "NVJPG0 engine exception", Advice::restart_app, kApplication},
    {83, "NVDEC1 engine exception", Advice::restart_app, kApplication},
    {84, "NVDEC2 engine exception", Advice::restart_app, kApplication},
    {85, "CE9 engine exception", Advice::restart_app, kApplication},
    {86, "OFA0 engine exception", Advice::restart_app, kApplication},
    {88, "NVDEC3 engine exception", Advice::restart_app, kApplication},
    {89, "NVDEC4 engine exception", Advice::restart_app, kApplication},
    {92, "high rate of correctable ECC errors", Advice::ignore, kCorrectable},
    {93, "InfoROM wear limit passed", Advice::ignore, kNotice},
    {94, "contained memory error", Advice::restart_app, kContained},
    {95, "uncontained memory error", Advice::reset_gpu, kUncontained},
    {96, "NVDEC5 engine exception", Advice::restart_app, kApplication},
    {97, "NVDEC6 engine exception", Advice::restart_app, kApplication},
    {98, "NVDEC7 engine exception", Advice::restart_app, kApplication},
    {99, "NVJPG1 engine exception", Advice::restart_app, kApplication},
    {100, "NVJPG2 engine exception", Advice::restart_app, kApplication},
    {101, "NVJPG3 engine exception", Advice::restart_app, kApplication},
    {102, "NVJPG4 engine exception", Advice::restart_app, kApplication},
    {103, "NVJPG5 engine exception", Advice::restart_app, kApplication},
    {104, "NVJPG6 engine exception", Advice::restart_app, kApplication},
    {105, "NVJPG7 engine exception", Advice::restart_app, kApplication},
    {106, "SMBPBI test message", Advice::ignore, kNotice},
    {107, "silent SMBPBI test message", Advice::ignore, kNotice},
    {108, "NVLink remote translation fault", Advice::ignore, kApplication},
    {109, "context switch timeout", Advice::reset_gpu, kContextSwitch},
    {110, "security fault", Advice::reset_gpu, kFirmware},
    {119, "GSP RPC timeout", Advice::reset_gpu, kFirmware},
    {120, "GSP error", Advice::reset_gpu, kFirmware},
    {121, "C2C corrected errors", Advice::ignore, kLinkNotice},
    {123, "SPI write failed", Advice::reset_gpu, kFirmware},
    {126, "CE10 engine exception", Advice::restart_app, kApplication},
    {127, "CE11 engine exception", Advice::restart_app, kApplication},
    {128, "CE12 engine exception", Advice::restart_app, kApplication},
    {129, "CE13 engine exception", Advice::restart_app, kApplication},
    {130, "CE14 engine exception", Advice::restart_app, kApplication},
    {131, "CE15 engine exception", Advice::restart_app, kApplication},
    {132, "CE16 engine exception", Advice::restart_app, kApplication},
    {133, "CE17 engine exception", Advice::restart_app, kApplication},
    {134, "CE18 engine exception", Advice::restart_app, kApplication},
    {135, "CE19 engine exception", Advice::restart_app, kApplication},
    {136, "NVLink training failed", Advice::reset_gpu, kLinkFault},
    {137, "NVLink privilege fault", Advice::ignore, kApplication},
    {139, "OFA1 engine exception", Advice::restart_app, kApplication},
    {140, "unrecovered ECC error", Advice::reset_gpu, kUncorrectable},
    {141, "CUDA fast path error", Advice::ignore, kApplication},
    {142, "NVENC3 engine exception", Advice::contact_support, kApplication},
    {143, "GPU initialisation failed", Advice::reset_gpu, kFirmware},
    {144, "NVLink 5 SAW error", Advice::depends, kLinkFault},
    {145, "NVLink 5 RLW error", Advice::depends, kLinkFault},
    {146, "NVLink 5 TLW error", Advice::depends, kLinkFault},
    {147, "NVLink 5 TREX error", Advice::depends, kLinkFault},
    {148, "NVLink 5 NVLPW_CTRL error", Advice::depends, kLinkFault},
    {149, "NVLink 5 NETIR error", Advice::depends, kLinkFault},
    {150, "NVLink 5 MSE error", Advice::depends, kLinkFault},
    {151, "key rotation failed (confidential computing)", Advice::reboot, kRestartMachine},
    {152, "DLA SMMU error", Advice::ignore, kNotice},
    {153, "DLA timeout", Advice::ignore, kNotice},
    {154, "recovery action changed", Advice::depends, kRecovery},
    {155, "NVLink taken down by software", Advice::reset_gpu, kLinkWarning},
    {156, "resource retired", Advice::reset_gpu, kRepairPending},
    {157, "resource retirement failed", Advice::ignore, kSparesLow},
    {158, "fatal GPU timeout", Advice::reset_gpu, kFirmware},
    {159, "CHI non-data error", Advice::reset_gpu, kCoherenceFault},
    {160, "channel retired", Advice::ignore, kRepairRecorded},
    {161, "channel retirement failed", Advice::ignore, kSparesLow},
    {162, "power smoothing back on", Advice::none_given, kNotice},
    {163, "power smoothing off", Advice::none_given, kNotice},
    {164, "power smoothing near end of life", Advice::none_given, kEvent},
    {165, "power smoothing worn out", Advice::none_given, kEvent},
    {166, "NVLink traffic before encryption was set up", Advice::none_given, kEvent},
    {167, "fatal PCIe timeout", Advice::none_given, kBusFault},
    {168, "errors in the write-protected region", Advice::none_given, kEvent},
    {169, "SEC2 halted", Advice::none_given, kEvent},
    {170, "NVLink interrupt in confidential mode", Advice::none_given, kEvent},
    {171, "uncorrectable error in DRAM", Advice::none_given, kUncorrectableDetail},
    {172, "uncorrectable error in SRAM", Advice::none_given, kUncorrectableDetail},
    {173, "fatal C2C link failure", Advice::none_given, kLinkFault},
    {175, "memory subsystem error", Advice::none_given, kEvent},
    {176, "PCIe correctable error fault", Advice::none_given, kBusWarning},
    {177, "bank remapped", Advice::none_given, kRepairRecorded},
    {178, "poisoned remote translation", Advice::none_given, kEvent},
    {179, "GPU containment error", Advice::none_given, kEvent},
    {180, "RIST error", Advice::none_given, kEvent},
    {181, "C2C training failed", Advice::none_given, kEvent},
    {182, "PCIe reset failed", Advice::none_given, kEvent},
    {183, "GSP out of memory", Advice::none_given, kEvent},
    {185, "sparing event", Advice::none_given, kRepairRecorded},
    {186, "coherency error", Advice::none_given, kEvent},
});
static_assert(std::ranges::is_sorted(kXids, {}, &XidEntry::code));

}  // namespace

std::span<const XidEntry> xid_catalogue() {
  return kXids;
}

const XidEntry* find_xid(int code) {
  const auto* found = std::ranges::lower_bound(kXids, code, {}, &XidEntry::code);
  return found != kXids.end() && found->code == code ? found : nullptr;
}

}  // namespace gpuward
