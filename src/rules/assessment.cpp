#include "rules/assessment.h"

#include <fmt/core.h>

#include "rules/nvlink_decoding.h"
#include "rules/sxid_catalogue.h"
#include "rules/xid_catalogue.h"

namespace gpuward {
namespace {

using enum Severity;
constexpr Handling kOffBus{"gpu-off-bus", critical, Action::reboot, Role::device_down};
constexpr Handling kUnknown{"unknown-code", warning, Action::watch};

void apply_link_details(const Signature& xid, Assessment& assessment) {
  using Remedy = LinkDiagnosis::Remedy;
  const auto diagnosis = decode_link_error(xid);
  Remedy remedy = xid.grade == Grade::non_fatal ? Remedy::ask_driver : Remedy::reset;
  if (diagnosis) remedy = diagnosis->remedy;
  // The line may carry a second status bit that the catalogue lacks; the driver's "Fatal" is never just a note.
  if (remedy == Remedy::ignore && xid.grade == Grade::fatal) remedy = Remedy::ask_driver;
  if (remedy != Remedy::reset) {
    assessment.handling = {"nvlink-errors", remedy == Remedy::ignore ? info : warning, Action::watch, Role::link};
  }
  if (diagnosis && !diagnosis->cause.empty()) assessment.what += fmt::format("; {}", diagnosis->cause);
}

Assessment assess_xid(const Signature& xid) {
  const XidEntry* entry = find_xid(xid.code);
  if (entry == nullptr)
    return {kUnknown, xid.code_name(), fmt::format("logged Xid {}, which is not in the catalogue", xid.code)};
  if (xid.recovery_to) {
    Assessment assessment = assess_recovery(*xid.recovery_to);
    assessment.code = xid.code_name();
    return assessment;
  }

  Assessment assessment{entry->handling, xid.code_name(), fmt::format("logged Xid {}: {}", xid.code, entry->name)};
  if (xid.code == 79) assessment.what = "fell off the PCIe bus";
  if (xid.code == 74 || (xid.code >= 144 && xid.code <= 150)) apply_link_details(xid, assessment);
  if (xid.asks_for_reset) {
    assessment.handling.severity = critical;
    assessment.handling.action = Action::reset_gpu;
  }
  return assessment;
}

// The guide and the driver disagree on some codes. The driver's word knows the chip and whether the error was
// contained, so it decides, except where the guide says that the code is always fatal or always corrected.
Assessment assess_sxid(const Signature& sxid) {
  using Kind = SxidEntry::Kind;
  const SxidEntry* entry = find_sxid(sxid.code);
  const Kind kind = entry != nullptr ? entry->kind : Kind::non_fatal;
  const bool said_fatal = sxid.grade == Grade::fatal || (sxid.grade == Grade::unstated && kind == Kind::fatal);
  const bool fatal = kind == Kind::always_fatal || (said_fatal && kind != Kind::corrected);
  const bool corrected = !said_fatal && (kind == Kind::corrected || sxid.grade == Grade::corrected);

  Handling handling{"nvswitch-errors", corrected ? info : warning, Action::watch, Role::link};
  if (entry == nullptr) handling = kUnknown;
  if (fatal) handling = {"nvswitch-fault", critical, Action::reboot, Role::link};
  return {handling, sxid.code_name(),
          fmt::format("logged {}SXid {}{}{}{}", fatal ? "fatal " : "", sxid.code,
                      entry != nullptr ? ": " : ", which is not in the catalogue", entry != nullptr ? entry->name : "",
                      kind == Kind::thermal ? "; check its cooling" : "")};
}

Assessment assess_pcie_error(Grade grade) {
  if (grade == Grade::fatal) return {{"pcie-fault", critical, Action::reboot, Role::bus}, {}, "had a fatal PCIe error"};
  if (grade == Grade::corrected)
    return {{"pcie-errors", info, Action::watch, Role::bus}, {}, "had corrected PCIe errors"};
  return {{"pcie-errors", warning, Action::watch, Role::bus}, {}, "had an uncorrected PCIe error that was not fatal"};
}

}  // namespace

Assessment assess_recovery(Recovery recovery) {
  const auto asks = [](Severity severity, Action action, const char* what) {
    return Assessment{{"recovery-needed", severity, action, Role::recovery}, {}, what};
  };
  switch (recovery) {
    case Recovery::none:
      break;
    case Recovery::recover_imex:
      return asks(warning, Action::watch, "needs its IMEX domain recovered, says the driver");
    case Recovery::drain_p2p:
      return asks(warning, Action::check_application, "needs its peer-to-peer work stopped, says the driver");
    case Recovery::drain_and_reset:
      return asks(critical, Action::reset_gpu, "needs to be drained and reset, says the driver");
    case Recovery::reset:
      return asks(critical, Action::reset_gpu, "needs a reset, says the driver");
    case Recovery::reboot:
      return asks(critical, Action::reboot, "needs the node rebooted, says the driver");
  }
  return asks(info, Action::none, "has recovered, says the driver");
}

Assessment assess(const Signature& event) {
  switch (event.kind) {
    case EventKind::xid:
      return assess_xid(event);
    case EventKind::sxid:
      return assess_sxid(event);
    case EventKind::off_bus:
      return {kOffBus, "xid:79", "fell off the PCIe bus"};
    case EventKind::off_bus_at_probe:
      return {kOffBus, "xid:79", "was off the PCIe bus when the driver loaded"};
    case EventKind::init_failed:
      return {{"gpu-init-failed", critical, Action::reboot, Role::device_down}, {}, "failed to initialise"};
    case EventKind::probe_failed:
      return {{"gpu-init-failed", warning, Action::watch, Role::cleanup}, {}, "was refused by the driver as it loaded"};
    case EventKind::no_gpu_initialised:
      return {{"gpu-init-failed", critical, Action::reboot, Role::cleanup},
              {},
              "failed to initialise, and the driver has no other"};
    case EventKind::removed_in_use:
      return {{"gpu-event", warning, Action::watch, Role::cleanup}, {}, "was being removed from the bus while in use"};
    case EventKind::power_cable:
      return {{"gpu-power-cable", critical, Action::service_hardware}, {}, "has no auxiliary power"};
    case EventKind::api_mismatch:
      return {{"driver-mismatch", critical, Action::fix_driver}, {}, "refused a library of another version"};
    case EventKind::pcie_error:
      return assess_pcie_error(event.grade);
    case EventKind::pcie_unrecovered:
      return {
          {"pcie-errors", warning, Action::watch, Role::bus}, {}, "could not take part in recovery from a PCIe error"};
    case EventKind::driver_loaded:
      break;
  }
  return {{"gpu-notice", info, Action::none}, {}, "was loaded"};
}

}  // namespace gpuward
